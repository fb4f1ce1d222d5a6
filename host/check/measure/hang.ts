// A board that hangs during a check: one power cycle in a run, where the user set that up and nobody else has it.
import { formatDuration } from '../../../shared/duration.ts';
import { messageOf } from '../../../shared/error.ts';
import { Sharing } from '../../../shared/sharing.ts';
import { thisVisitor } from '../../device/jobs/person.ts';
import { redialling } from '../../device/jobs/redial.ts';
import type { Board } from '../../device/link/board.ts';
import type { LinkOptions } from '../../device/link/link.ts';
import { openDevice } from '../../device/link/open.ts';
import { LinkError, SilentAgent } from '../../device/link/transport.ts';
import { awaitBoot } from '../../device/recovery/boot.ts';
import { switchPower } from '../../device/recovery/power.ts';
import type { Device } from '../../device/registry/device.ts';
import { lastSeen } from '../../device/sharing/seen.ts';
import { followReservation, othersOf, reservedBy } from '../../device/sharing/standing.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { BoardRound } from './start.ts';

export interface Recoverable extends Pick<BoardRound, 'run' | 'round' | 'live'> {
  device: Device;
  /** How long the board must be silent to count as hung. */
  afterMs: number;
  link: LinkOptions & { signal: AbortSignal };
}

/** Takes the round as far as it can over this link, and closes the link. */
type Attend = (board: Board, patienceMs?: number) => Promise<void>;

/** Someone may reserve the board during the measurement, and a board that has hung cannot say so. */
async function attendWatching({ device, afterMs, link }: Recoverable, attend: Attend): Promise<void> {
  const { signal } = link;
  const board = await redialling(() => openDevice(device.id, link), { signal, patienceMs: afterMs });
  const over = new AbortController();
  const options = { signal: over.signal, patienceMs: Infinity };
  const watching = followReservation(board, options, () => false).catch(() => {});
  try {
    await attend(board, afterMs);
  } finally {
    over.abort();
    await watching;
  }
}

function whoElseHas({ device, live }: Recoverable): string | undefined {
  const other = othersOf(lastSeen(device.id));
  if (other) return reservedBy(device.id, other);
  return live.awaited === undefined ? undefined : `It was last in use: ${live.awaited}.`;
}

async function cycle({ run, round, live, device, afterMs, link }: Recoverable): Promise<void> {
  const { id } = device;
  const suspect = entriesOf(run.entries, 'measurement_prepared').findLast((one) => one.device === id)?.round;
  const when =
    suspect === undefined
      ? 'before anything was started on it'
      : `${suspect === round.round ? 'during' : 'after'} a measurement`;
  const reason = `${id} stopped answering ${when}, so after ${formatDuration(afterMs)} its power-cycle command was run.`;
  // Written first, so that a run that is killed and resumed cycles no second time, and forgets no hang.
  run.append({ type: 'power_cycled', round: round.round, device: id, suspect, reason });
  run.append({ type: 'gate', gate: 'board', kind: 'power_cycled', reason });
  live.show('connecting', 'after a power cycle');
  await switchPower(device, 'cycle', link.signal);
  await awaitBoot(id, undefined, link);
  live.setLink('up');
}

/** After the cycle the round goes on where it was: a job that had started is collected, and never run again. */
export async function attendOrCycle(recoverable: Recoverable, attend: Attend): Promise<void> {
  const { device, link } = recoverable;
  try {
    return await attendWatching(recoverable, attend);
  } catch (error) {
    // A board that takes a login has not hung, whatever has become of its agent.
    if (link.signal.aborted || !(error instanceof LinkError) || error instanceof SilentAgent) throw error;
    const holder = whoElseHas(recoverable);
    if (holder !== undefined) {
      const message = `${messageOf(error)} It was not power-cycled. ${holder}`;
      throw new LinkError(message, { next: error.next, cause: error });
    }
  }
  await cycle(recoverable);
  const board = await openDevice(device.id, link);
  // Somebody may have had a reservation that this machine never saw. If the call fails, so does the next.
  await board.call(Sharing.Intrude, { by: thisVisitor(), kind: 'cut_power' }, link).catch(() => {});
  await attend(board);
}
