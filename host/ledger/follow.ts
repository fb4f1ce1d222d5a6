import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { entriesOf, type Entry, type Listener } from './events.ts';
import { LOG_FILE } from './log.ts';
import { ownerOf } from './owner.ts';
import { loadRun, runsFolder, stampOf, type StoredRun } from './store.ts';

const POLL_MS = 150;

/** Passes on each entry of another process's run, from the first. Resolves when the run or its process ends. */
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

/** As `followRun`, with the entries of every run below it too, in the order of their times. */
export async function followTree(
  workspace: string,
  rootId: string,
  options: { signal: AbortSignal; listener: Listener },
): Promise<StoredRun> {
  const known = new Map([[rootId, { seen: 0, stamp: '' }]]);
  for (;;) {
    // Checked before reading, so that the read after the root has ended gets every last entry.
    const isOver = !ownerOf(join(runsFolder(workspace), rootId));
    const news: [Entry, string][] = [];
    for (const [id, { seen, stamp }] of known) {
      const path = join(runsFolder(workspace), id, LOG_FILE);
      const now = stampOf(path);
      if (now === stamp || now === '') continue;
      const fresh = loadRun(workspace, id).entries.slice(seen);
      known.set(id, { seen: seen + fresh.length, stamp: now });
      for (const entry of fresh) news.push([entry, id]);
      for (const { childId } of entriesOf(fresh, 'child_enrolled'))
        known.set(childId, { seen: 0, stamp: '' });
    }
    for (const [entry, id] of news.sort(([a], [b]) => a.at - b.at)) options.listener(entry, id);
    if (isOver) return loadRun(workspace, rootId);
    await setTimeout(POLL_MS, undefined, { signal: options.signal });
  }
}
