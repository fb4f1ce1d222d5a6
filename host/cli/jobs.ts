// What the commands that work on one board's jobs have in common.
import { formatDuration } from '../../shared/duration.ts';
import type { Board } from '../device/link/board.ts';
import type { RedialOptions } from '../device/jobs/redial.ts';
import type { Job, JobEnd } from '../device/jobs/jobs.ts';
import { openDevice } from '../device/link/open.ts';
import { interruptSignal } from './interrupt.ts';
import { linkOptions } from './link.ts';
import { note } from './print.ts';

/** Opens the device for the length of `use`, whose signal aborts at Ctrl+C. */
export async function withBoard(
  id: string,
  use: (board: Board, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const signal = interruptSignal();
  const board = await openDevice(id, linkOptions(signal));
  try {
    await use(board, signal);
  } finally {
    await board.close();
  }
}

export function linkNotes(board: Board): RedialOptions['onLink'] {
  return (state) => {
    const lost = `The link to ${board.id} is down. The job runs on; redialling.`;
    note(state === 'lost' ? lost : `The link to ${board.id} is back.`, 'dim');
  };
}

/** Resolves when the bytes have been taken, with whether anybody still reads: `| head` closes the pipe. */
export function write(stream: NodeJS.WriteStream, data: Buffer | string): Promise<boolean> {
  return new Promise((resolve) => stream.write(data, (error) => resolve(!error)));
}

export function stateOf({ end }: Job): string {
  if (!end) return 'running';
  return end.kind === 'EXITED' ? `exited ${end.exitCode}` : end.kind.toLowerCase().replaceAll('_', ' ');
}

export function survivorsOf({ survivors }: JobEnd): string | undefined {
  return survivors.length > 0
    ? `Still running, since they could not be killed: ${survivors.join(', ')}`
    : undefined;
}

export function ranFor({ end, ageMs = 0 }: Job): string {
  return formatDuration(end?.timeMs ?? ageMs);
}
