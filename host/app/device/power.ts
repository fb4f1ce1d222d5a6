// Switching a board's power with the commands that the user gave for it, and changing those.
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { patiently } from '../../device/fleet/fleet.ts';
import type { Board } from '../../device/link/board.ts';
import { patienceMs, Refusal } from '../../device/link/link.ts';
import { openDevice } from '../../device/link/open.ts';
import { awaitSilence } from '../../device/recovery/boot.ts';
import { requirePower, switchPower } from '../../device/recovery/power.ts';
import { type Power, type PowerAction, withPower } from '../../device/registry/device.ts';
import { updateDevice } from '../../device/registry/registry.ts';
import { lastSeen } from '../../device/sharing/seen.ts';
import { othersOf, reservedBy } from '../../device/sharing/standing.ts';
import { type DeviceContext, withBoard } from './board.ts';
import {
  confirmDisturbing,
  type Disturbance,
  disturbing,
  identifyBoard,
  recordIntrusion,
  restartable,
} from './disturb.ts';
import { comeBack, type Restarted } from './reboot.ts';

export { POWER_TIMEOUT_MS } from '../../device/recovery/power.ts';

/** Gives the board's own failure as a result: that is when its power is wanted. */
async function reach(
  id: string,
  context: DeviceContext,
): Promise<{ board: Board; bootId: string } | MossError> {
  let board: Board | undefined;
  try {
    return await patiently(id, { ...context, timeoutMs: 2 * patienceMs() }, async (bounded) => {
      board = await openDevice(id, bounded);
      return { board, bootId: (await identifyBoard(board, bounded)).bootId };
    });
  } catch (error) {
    await board?.close();
    if (context.signal?.aborted || !(error instanceof MossError) || error.exitCode !== Exit.device)
      throw error;
    context.onProgress?.({ kind: 'notice', text: `${error.message}\nSo it cannot say who is using it.` });
    return error;
  }
}

/** What speaks against cutting the power of a board that could not be asked. */
function doubtsAbout(id: string, failure: MossError): string[] {
  const other = othersOf(lastSeen(id));
  return [
    ...(other ? [`As last seen, ${reservedBy(id, other)}`] : []),
    ...(failure instanceof Refusal ? [`${id} is up, and somebody else may be using it.`] : []),
  ];
}

export async function power(
  given: Disturbance & { action: PowerAction },
  context: DeviceContext,
): Promise<Restarted> {
  const device = restartable(given.device);
  const input = { ...given, device: device.id, kind: 'cut_power' } as const;
  const { device: id, action, wait = true, timeoutMs } = input;
  requirePower(device, action);
  const act = (): Promise<void> => switchPower(device, action, context.signal);
  if (action === 'on') return act().then(() => comeBack(input, undefined, context));

  const found = await reach(id, context);
  if (found instanceof MossError) await confirmDisturbing(doubtsAbout(id, found), input, context).then(act);
  else await disturbing(found.board, input, context, act).finally(() => found.board.close());
  const reached = found instanceof MossError ? undefined : found;
  if (action === 'off') {
    if (reached && wait) await awaitSilence(id, { ...context, timeoutMs });
    return { device: id, bootId: null, waitedMs: 0 };
  }
  const restarted = await comeBack(input, reached?.bootId, context);
  // Only now can the board say whether someone had it, and put that on the record.
  if (!reached && wait) await withBoard(id, context, (board) => recordIntrusion(board, input.kind, context));
  return restarted;
}

export const powerOf = (id: string): Power => restartable(id).power ?? {};

/** What is left out stays. An empty command, or a time of 0, is removed. */
export async function setPower(id: string, changes: Power): Promise<void> {
  if (Object.values(changes).every((value) => value === undefined))
    refuse('Nothing to set was given.', `moss device power ${id} set --on COMMAND --off COMMAND`);
  await updateDevice(restartable(id).id, (device) => withPower(device, changes));
}
