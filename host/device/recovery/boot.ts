// Whether a board answers, and waiting until it does, or no longer does.
import { setTimeout } from 'node:timers/promises';
import { formatDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { Agent } from '../../../shared/wire.ts';
import { patiently, type PatienceOptions } from '../fleet/fleet.ts';
import { type LinkOptions, patienceMs, Refusal } from '../link/link.ts';
import { openDevice } from '../link/open.ts';
import { LinkError } from '../link/transport.ts';

export const BOOT_TIMEOUT_MS = 300_000;

/** A system that is starting or stopping turns logins away, but many more tries could lock the account. */
const MOST_REFUSALS = 4;
const REFUSED_PAUSE_MS = 10_000;

export interface BootOptions extends LinkOptions {
  /** Default: BOOT_TIMEOUT_MS. */
  timeoutMs?: number;
}

/** Over a new login, with the agent started if need be. */
export function bootIdOf(id: string, options: PatienceOptions): Promise<string> {
  return patiently(id, options, async (bounded) => {
    const board = await openDevice(id, bounded);
    return (await board.call(Agent.Identify, {}, bounded).finally(() => board.close())).bootId;
  });
}

/** Waits until the agent answers in another boot than `before`, and gives that boot's id. */
export async function awaitBoot(
  id: string,
  before: string | undefined,
  options: BootOptions,
): Promise<string> {
  const { signal, timeoutMs = BOOT_TIMEOUT_MS } = options;
  const startedAt = performance.now();
  for (let refusals = 0; ;) {
    const found = await bootIdOf(id, { ...options, timeoutMs: 3 * patienceMs() }).catch((error: unknown) => {
      if (signal?.aborted || !(error instanceof MossError) || error.exitCode !== Exit.device) throw error;
      if (error instanceof Refusal && ++refusals >= MOST_REFUSALS) throw error;
      return error;
    });
    if (typeof found === 'string' && found !== before) return found;
    const waitedMs = performance.now() - startedAt;
    if (waitedMs >= timeoutMs) {
      const within = `within ${formatDuration(timeoutMs)}`;
      throw typeof found === 'string'
        ? new MossError(Exit.failed, `${id} did not restart ${within}: it still answers, in the same boot.`)
        : new MossError(Exit.device, `${id} did not come back ${within}. ${found.message}`, {
            next: `Look at its console, then: moss device test ${id}`,
          });
    }
    const pauseMs = found instanceof Refusal ? REFUSED_PAUSE_MS : Math.min(100 + waitedMs / 4, 2000);
    await setTimeout(pauseMs, undefined, { signal });
  }
}

/** A plug that says "off" may be another board's. */
export async function awaitSilence(id: string, options: BootOptions): Promise<void> {
  const { signal, timeoutMs = 3 * patienceMs() } = options;
  for (const startedAt = performance.now(); performance.now() - startedAt < timeoutMs;) {
    try {
      await bootIdOf(id, { ...options, timeoutMs: patienceMs() });
    } catch (error) {
      if (error instanceof LinkError) return;
      throw error;
    }
    await setTimeout(250, undefined, { signal });
  }
  throw new MossError(
    Exit.failed,
    `${id} still answers ${formatDuration(timeoutMs)} after it was switched off.`,
    {
      next: `See that the command is for this board: moss device power ${id}`,
    },
  );
}
