import { setTimeout } from 'node:timers/promises';
import { LinkError, SilentAgent } from '../link/transport.ts';

/** Enough for a board to come back from a reboot. */
export const REBOOT_MS = 120_000;

export interface RedialOptions {
  signal?: AbortSignal;
  /** How long a link may stay down before its LinkError is thrown. Default: REBOOT_MS. */
  patienceMs?: number;
  /** Called once when the link goes, with the cause, and once when it is back. */
  onLink?: (state: 'lost' | 'restored', cause?: LinkError) => void;
}

/**
 * Repeats `attempt` while it fails with a LinkError. It calls `reached` when the board has answered, which
 * renews the patience. Only for calls that are safe to repeat.
 */
export async function redialling<T>(
  attempt: (reached: () => void) => Promise<T>,
  { signal, patienceMs = REBOOT_MS, onLink }: RedialOptions = {},
): Promise<T> {
  let lostAt: number | undefined;
  const reached = (): void => {
    if (lostAt !== undefined) onLink?.('restored');
    lostAt = undefined;
  };
  for (;;) {
    try {
      const result = await attempt(reached);
      reached();
      return result;
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      const isFirst = lostAt === undefined;
      if (isFirst) onLink?.('lost', error);
      lostAt ??= performance.now();
      const downMs = performance.now() - lostAt;
      if (downMs >= patienceMs) throw error;
      // A board whose agent takes a connection is not rebooting. Silence at the first try may be the link's.
      if (error instanceof SilentAgent && !isFirst && downMs >= patienceMs - REBOOT_MS) throw error;
      // Quick after a blip, and gentle on a board that is still booting.
      await setTimeout(Math.min(50 + downMs / 4, 2000), undefined, { signal });
    }
  }
}
