import { setImmediate } from 'node:timers/promises';
import { Board } from './board.ts';
import { isSameId, LOCAL } from '../registry/device.ts';
import type { LinkOptions, Prompt } from './link.ts';
import { localTransport } from './local.ts';
import { findDevice, keepDeviceSecrets } from '../registry/registry.ts';
import type { SshOptions, SshTransport } from '../ssh/transport.ts';

export type OpenOptions = LinkOptions & SshOptions;

/** The signal ends only this first connection: after a Ctrl+C the link is still needed to stop the job. */
export async function connectDevice(id: string, { signal, ...options }: OpenOptions): Promise<SshTransport> {
  const device = findDevice(id);
  const { SshTransport } = await import('../ssh/transport.ts');
  signal?.throwIfAborted();
  const transport = new SshTransport(device, options);
  const close = (): void => transport.close();
  signal?.addEventListener('abort', close);
  try {
    await transport.connect();
    return transport;
  } catch (error) {
    close();
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener('abort', close);
  }
}

/** Opens a device while other work goes on. That work's failure comes first, and nobody is asked before its end. */
export async function logInDuring<T>(
  work: Promise<T>,
  id: string,
  { prompt, signal, ...options }: OpenOptions,
): Promise<[T, Board]> {
  const failed = new AbortController();
  const patient: Prompt | undefined = prompt && {
    line: (...question) => work.then(() => prompt.line(...question)),
    secret: (...question) => work.then(() => prompt.secret(...question)),
    confirm: (...question) => work.then(() => prompt.confirm(...question)),
  };
  const either = AbortSignal.any([failed.signal, ...(signal ? [signal] : [])]);
  // Work that fails at once has cost no login.
  const opening = setImmediate(undefined, { signal: either }).then(() =>
    openDevice(id, { ...options, prompt: patient, signal: either }),
  );
  opening.catch(() => {});
  try {
    return [await work, await opening];
  } catch (error) {
    failed.abort(error);
    await opening.then(
      (board) => board.close(),
      () => {},
    );
    throw error;
  }
}

/** Logs in to a registered board, or takes `local`, and has its agent running. Close the Board when done. */
export async function openDevice(id: string, options: OpenOptions = {}): Promise<Board> {
  if (!isSameId(id, LOCAL)) return new Board(findDevice(id).id, await connectDevice(id, options));
  keepDeviceSecrets();
  return new Board(LOCAL, localTransport());
}
