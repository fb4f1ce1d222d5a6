// A wait in which nothing may happen: a crash of a program that has just started, or a sample without the workload.
import { setTimeout } from 'node:timers/promises';

const STEP_MS = 100;

/**
 * Resolves with `ended`, or after `ms`. It counts steps: after this process has stood still, one long timer would
 * ring before what happened meanwhile is read.
 */
export async function outwait(ended: Promise<unknown>, ms: number): Promise<undefined> {
  const over = ended.then(() => true);
  for (let left = ms; left > 0; left -= STEP_MS)
    if (await Promise.race([over, setTimeout(Math.min(left, STEP_MS), false)])) return;
}
