// A shipped service's log, and stopping it. Both commands take an app's name where they take a job's id.
import { currentWorkspace } from '../../../shared/paths.ts';
import { Services } from '../../../shared/service-wire.ts';
import { appCalled } from '../../device/deploy/app-name.ts';
import type { Board } from '../../device/link/board.ts';
import { lookAt, othersOf, reservedBy } from '../../device/sharing/standing.ts';
import type { DeviceContext } from './board.ts';
import { confirmDisturbing } from './disturb.ts';

const MEANS_A_JOB = /^(latest|[\da-f]{12})$/;

/** The service that the user means, or else the job. An app's whole name goes before the start of a job's id. */
export async function serviceOrJob(
  board: Board,
  given: string,
  { signal }: DeviceContext,
): Promise<{ service: string } | { job: string }> {
  if (MEANS_A_JOB.test(given)) return { job: given };
  const { services } = await board.call(Services.List, {}, { signal });
  const name = appCalled(board, services, given, currentWorkspace());
  const app = services.find((one) => one.name === name);
  if (app?.jobId) return { job: app.jobId };
  return app ? { service: app.name } : { job: given };
}

export interface ServiceLine {
  /** By the board's clock. */
  date: string;
  /** As it was printed, after its process's name: pass it through `harmless` before showing it. */
  text: string;
}

export async function* readServiceLog(
  board: Board,
  request: { app: string; follow?: boolean; tail?: number },
  { signal }: DeviceContext,
): AsyncGenerator<ServiceLine[]> {
  for await (const { data } of board.stream(Services.ReadLog, request, { signal })) {
    const lines = data.toString().split('\n').slice(0, -1);
    yield lines.map((line) => ({
      date: line.split(' ', 1)[0] ?? '',
      text: line.slice(line.indexOf(' ') + 1),
    }));
  }
}

/** Asks first on a board that somebody else has reserved. */
export async function stopService(
  board: Board,
  { app, force }: { app: string; force?: boolean },
  context: DeviceContext,
): Promise<void> {
  const other = othersOf((await lookAt(board, context)).reservation);
  await confirmDisturbing(other ? [reservedBy(board.id, other)] : [], { device: board.id, force }, context);
  await board.call(Services.Halt, { app }, { signal: context.signal });
}
