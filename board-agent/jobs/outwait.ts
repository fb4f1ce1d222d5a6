// The wait that a program must live through to count as started.
import { setTimeout } from 'node:timers/promises';

const STEP_MS = 100;

/**
 * Resolves with `ended`, or after `ms`. It counts steps: after this process has stood still, one long timer would
 * ring before the news of a crash is read.
 */
export async function outwait(ended: Promise<unknown>, ms: number): Promise<void> {
  const over = ended.then(() => true);
  for (let left = ms; left > 0; left -= STEP_MS)
    if (await Promise.race([over, setTimeout(Math.min(left, STEP_MS), false)])) return;
}
