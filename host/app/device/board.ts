// What every operation on a board starts with: finding the board, and logging in to it.
import { Agent } from '../../../shared/wire.ts';
import type { RedialOptions } from '../../device/jobs/redial.ts';
import { Board } from '../../device/link/board.ts';
import type { LinkOptions } from '../../device/link/link.ts';
import { openDevice } from '../../device/link/open.ts';
import type { BoardIdentity } from '../../ledger/events/check.ts';
import type { Context } from '../context.ts';

/** Work on a board is no run and has no events, so `onProgress` gets its stages, transfers and notices. */
export type DeviceContext = Partial<Context> & Pick<LinkOptions, 'onProgress'>;

/** A device's id, or a board that the caller keeps open between operations. */
export type Target = string | Board;

/** A board that is opened here is closed again after `use`. */
export async function withBoard<T>(
  device: Target,
  context: DeviceContext,
  use: (board: Board) => Promise<T>,
): Promise<T> {
  if (typeof device !== 'string') return use(device);
  const board = await openDevice(device, context);
  return use(board).finally(() => board.close());
}

/** Logs in for many operations. Close the board when done. */
export async function holdBoard(
  id: string,
  context: DeviceContext,
): Promise<{ board: Board; info: BoardIdentity }> {
  const board = await openDevice(id, context);
  try {
    const identity = await board.call(Agent.Identify, {}, { signal: context.signal });
    const { hostname, model, profile, serial, os, kernel, arch, cores, memoryBytes, agent } = identity;
    const agentVersion = agent?.version ?? '';
    return {
      board,
      info: { hostname, model, profile, serial, os, kernel, arch, cores, memoryBytes, agentVersion },
    };
  } catch (error) {
    await board.close();
    throw error;
  }
}

/** For long work: a link that drops and comes back is told as a notice. */
export function watchOptions(
  { id }: Board,
  { signal, onProgress }: DeviceContext,
  meanwhile = 'The job runs on',
): Pick<RedialOptions, 'signal' | 'onLink'> {
  const lost = `The link to ${id} is down. ${meanwhile}; redialling.`;
  return {
    signal,
    onLink: (state) =>
      onProgress?.({ kind: 'notice', text: state === 'lost' ? lost : `The link to ${id} is back.` }),
  };
}
