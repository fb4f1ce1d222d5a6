// A loop's wait between two iterations.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { filesUnder } from '../workspace/walk.ts';
import type { LoopWait } from './goal.ts';

/** Polling also sees a path that is created or replaced later, and a network file system. */
const POLL_MS = 300;

async function stampOf(workspace: string, watched: string[]): Promise<string> {
  const stamps: string[] = [];
  for (const path of watched.map((name) => resolve(workspace, name))) {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    for (const file of isFolder ? await filesUnder(workspace, path) : [path]) {
      const stats = statSync(file, { throwIfNoEntry: false });
      stamps.push(`${file} ${stats?.size} ${stats?.ctimeMs}`);
    }
  }
  return stamps.join('\n');
}

export const isPaced = (pace: LoopWait | undefined): pace is LoopWait =>
  pace?.everyMs !== undefined || (pace?.watch ?? []).length > 0;

/**
 * Waits until the interval is over, a watched file changes, or `mostMs` has passed. Calls `onWaiting` once it is
 * watching.
 */
export async function awaitNextIteration(
  workspace: string,
  { everyMs = Infinity, watch = [] }: LoopWait,
  options: { mostMs: number; signal: AbortSignal; onWaiting: () => void },
): Promise<void> {
  const end = performance.now() + Math.min(everyMs, options.mostMs);
  const start = await stampOf(workspace, watch);
  options.onWaiting();
  while (performance.now() < end && (await stampOf(workspace, watch)) === start) {
    await setTimeout(Math.max(0, Math.min(POLL_MS, end - performance.now())), undefined, {
      signal: options.signal,
    });
  }
}
