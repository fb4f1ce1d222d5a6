import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { entriesOf, type Entry, type Listener } from '../../ledger/events.ts';
import { LOG_FILE } from '../../ledger/log.ts';
import { ownerOf } from '../../ledger/owner.ts';
import { loadRun, runsFolder, stampOf, type StoredRun, findRun } from '../../ledger/store.ts';
import { detachmentOf } from '../../ledger/detached.ts';
import { listRecords } from '../../ledger/listing.ts';
import type { RunRecord } from '../../ledger/record.ts';
import type { Context } from '../context.ts';

const POLL_MS = 150;

/** Hands over each entry of another process's run, from the first. Resolves once it has ended, or its process has. */
async function followRun(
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

/** No process will end a detached check, so whoever follows it fetches its verdict. */
async function collect(
  workspace: string,
  id: string,
  { signal, prompt, warn = () => {} }: Context,
): Promise<void> {
  if (!detachmentOf(loadRun(workspace, id).entries)) return;
  const [{ collectDetached }, { runVerdictHooks }] = await Promise.all([
    import('./collect.ts'),
    import('../verdict-hooks.ts'),
  ]);
  const record = await collectDetached(workspace, id, { signal, prompt });
  if (record) await runVerdictHooks(workspace, record, warn);
}

/** Watches one run, or all that are running, until they have ended or the signal aborts. Gives them as they then stand. */
export async function followRuns(
  { workspace, id }: { workspace: string; id?: string },
  context: Context & { onEntry: (entry: Entry, run: StoredRun, isOnlyRun: boolean) => void },
): Promise<{ runs: RunRecord[]; gaveUp: boolean }> {
  const { signal } = context;
  const ids =
    id === undefined
      ? listRecords(workspace, { status: ['running'] }).map(({ runId }) => runId)
      : [findRun(workspace, id).id];
  const onEntry = (entry: Entry, run: StoredRun): void => context.onEntry(entry, run, ids.length === 1);
  let gaveUp = false;
  try {
    await Promise.all(
      ids.flatMap((one) => [
        followRun(workspace, one, { signal, onEntry }),
        collect(workspace, one, context),
      ]),
    );
  } catch (error) {
    if (!signal.aborted) throw error;
    gaveUp = true;
  }
  return { runs: ids.map((one) => loadRun(workspace, one).record), gaveUp };
}
