// What comes before a reboot or a cut of the power: others' reservations, commands and measurements.
import { readBootId } from '../../../shared/boot-id.ts';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import type { Identity__Output } from '../../../shared/generated/moss/board/v1/Identity.ts';
import { type Intrusion, type Reservation, Sharing } from '../../../shared/sharing.ts';
import { harmless } from '../../../shared/text.ts';
import { Agent, Jobs } from '../../../shared/wire.ts';
import { listJobs, maskLabel } from '../../device/jobs/jobs.ts';
import { thisPerson, thisVisitor } from '../../device/jobs/person.ts';
import type { Board } from '../../device/link/board.ts';
import { type Device, isSameId, LOCAL } from '../../device/registry/device.ts';
import { findDevice } from '../../device/registry/registry.ts';
import { lookAt, othersOf, reservedBy } from '../../device/sharing/standing.ts';
import { waitingFor } from '../../view/measuring.ts';
import type { DeviceContext } from './board.ts';

export interface Disturbance {
  device: string;
  /** Go ahead at once, whoever uses the board. */
  force?: boolean;
  /** Default: true. Wait for the board to come back. */
  wait?: boolean;
  timeoutMs?: number;
}

const refuseHost = (id: string): never =>
  refuse(`${id} is this machine, which moss neither reboots nor switches off.`, 'moss device list');

export const restartable = (id: string): Device => (isSameId(id, LOCAL) ? refuseHost(LOCAL) : findDevice(id));

/** A device may also be this machine by way of SSH, or a container on it. */
export async function identifyBoard(board: Board, context: DeviceContext): Promise<Identity__Output> {
  const identity = await board.call(Agent.Identify, {}, context);
  if (identity.bootId !== '' && identity.bootId === readBootId()) refuseHost(board.id);
  return identity;
}

/** Throws unless there is nothing to mind, or the person says yes. */
export async function confirmDisturbing(
  reasons: string[],
  { force }: Disturbance,
  { prompt, signal }: DeviceContext,
): Promise<void> {
  const text = harmless(reasons.join('\n'));
  if (force || reasons.length === 0 || (await prompt?.confirm(`${text}\nGo on?`, signal))) return;
  refuse(`${prompt ? '' : `${text}\n`}Nothing was done.`, 'To go ahead all the same, add --force.');
}

/** A full disk is a reason to restart a board, and must not prevent it. */
export async function recordIntrusion(
  board: Board,
  kind: Intrusion['kind'],
  context: DeviceContext,
): Promise<void> {
  await board.call(Sharing.Intrude, { by: thisVisitor(), kind }, context).catch(() => {
    context.warn?.(`${board.id} could not record this, so tell whoever has reserved it.`);
  });
}

async function mindOthers(
  board: Board,
  input: Disturbance,
  context: DeviceContext,
): Promise<Reservation | null> {
  const [standing, jobs] = await Promise.all([lookAt(board, context), listJobs(board, context)]);
  const other = othersOf(standing.reservation);
  const { key } = thisPerson();
  // Services come back by themselves, and a measurement is waited for unless its board is reserved.
  const commands = jobs.flatMap(({ id, end, startedBy, isMeasurement }) =>
    !end && startedBy && startedBy.key !== key && (other || !isMeasurement)
      ? `${startedBy.name} is running job ${id} on ${board.id}.`
      : [],
  );
  await confirmDisturbing([...(other ? [reservedBy(board.id, other)] : []), ...commands], input, context);
  return other;
}

/** Does `act` once nobody is in its way. The board's lock is held meanwhile, so that no measurement starts. */
export async function disturbing<T>(
  board: Board,
  input: Disturbance & { kind: Intrusion['kind'] },
  context: DeviceContext,
  act: () => Promise<T>,
): Promise<T> {
  const other = await mindOthers(board, input, context);
  if (other) await recordIntrusion(board, input.kind, context);
  if (other || input.force) return act();
  const request = { holder: `${thisPerson().name} (restart)`, by: thisVisitor() };
  for await (const reply of board.stream(Jobs.Reserve, request, context)) {
    // Leaving the loop frees the lock, so the work is awaited inside it.
    if (reply.state === 'reservation') return await act();
    const text =
      reply.note ?? `${board.id}: ${waitingFor(maskLabel(reply.waitingFor ?? ''))}. --force does not wait.`;
    context.onProgress?.({ kind: 'notice', text });
  }
  throw new MossError(Exit.device, `${board.id} stopped answering before it was free, so nothing was done.`);
}
