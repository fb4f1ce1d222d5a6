// Errors that cross gRPC with their exit code and their next step.
import { Metadata, status, type StatusObject } from '@grpc/grpc-js';
import { Exit, messageOf, MossError } from './error.ts';

/** How the agent sends an error. Anything but a MossError counts as the device's fault. */
export function statusOf(error: unknown): StatusObject {
  const metadata = new Metadata();
  metadata.set('moss-exit', String(error instanceof MossError ? error.exitCode : Exit.device));
  if (error instanceof MossError && error.next) metadata.set('moss-next-bin', Buffer.from(error.next));
  // It travels in a header, and HTTP/2 drops a connection whose headers are too long.
  return { code: status.FAILED_PRECONDITION, details: messageOf(error).slice(0, 4000), metadata };
}

/** The error that the agent sent, or nothing if the status came from gRPC itself. */
export function errorIn({ details, metadata }: StatusObject): MossError | undefined {
  const exitCode = Object.values(Exit).find((code) => String(code) === metadata.get('moss-exit')[0]);
  if (exitCode === undefined) return undefined;
  return new MossError(exitCode, details, { next: metadata.get('moss-next-bin')[0]?.toString() });
}
