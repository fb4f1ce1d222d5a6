import { awaitBoot } from '../../device/recovery/boot.ts';
import { requestReboot } from '../../device/recovery/reboot.ts';
import { type DeviceContext, withBoard } from './board.ts';
import { type Disturbance, disturbing, identifyBoard, restartable } from './disturb.ts';

export { BOOT_TIMEOUT_MS } from '../../device/recovery/boot.ts';

export interface Restarted {
  device: string;
  /** Null if the board was not waited for, or is off. */
  bootId: string | null;
  /** From the board's being told until its agent answered. */
  waitedMs: number;
}

/** Waits until the agent answers in another boot than `before`, unless the input says not to. */
export async function comeBack(
  { device, wait = true, timeoutMs }: Disturbance,
  before: string | undefined,
  context: DeviceContext,
): Promise<Restarted> {
  if (!wait) return { device, bootId: null, waitedMs: 0 };
  const startedAt = performance.now();
  context.onProgress?.({ kind: 'notice', text: `Waiting for ${device} to come up.` });
  const bootId = await awaitBoot(device, before, { ...context, timeoutMs });
  return { device, bootId, waitedMs: Math.round(performance.now() - startedAt) };
}

export async function reboot(input: Disturbance, context: DeviceContext): Promise<Restarted> {
  const { id: device } = restartable(input.device);
  return withBoard(device, context, async (board) => {
    const { bootId, user } = await identifyBoard(board, context);
    // `reboot` returns long before the system is down, so the lock is kept until the board is back.
    return disturbing(board, { ...input, kind: 'rebooted' }, context, async () => {
      await requestReboot(board, user, context);
      return comeBack({ ...input, device }, bootId, context);
    });
  });
}
