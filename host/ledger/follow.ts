import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Entry } from './events.ts';
import { LOG_FILE } from './log.ts';
import { ownerOf } from './owner.ts';
import { loadRun, stampOf, type StoredRun } from './store.ts';

const POLL_MS = 150;

/** Hands over each entry of another process's run, from the first. Resolves once it has ended, or its process has. */
export async function followRun(
  workspace: string,
  id: string,
  options: { signal: AbortSignal; onEntry: (entry: Entry, run: StoredRun) => void },
): Promise<StoredRun> {
  let run = loadRun(workspace, id);
  let seen = 0;
  let stamp = '';
  for (;;) {
    for (const entry of run.entries.slice(seen)) options.onEntry(entry, run);
    seen = run.entries.length;
    if (run.record.status !== 'running') return run;
    await setTimeout(POLL_MS, undefined, { signal: options.signal });
    const now = stampOf(join(run.dir, LOG_FILE));
    if (now !== stamp || !ownerOf(run.dir)) run = loadRun(workspace, id);
    stamp = now;
  }
}
