import { hash } from 'node:crypto';
import { takeSnapshot } from '../workspace/snapshot.ts';
import { loadSnapshot } from '../workspace/stored-snapshots.ts';
import type { Look } from '../workspace/look.ts';
import { lastEntry } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';

/** A hash of all the files that a checkpoint covers. Undefined if no checkpoint can be taken. */
export async function workspaceDigest(run: Run, workspace: string, look?: Look): Promise<string | undefined> {
  try {
    const last = lastEntry(run.entries, 'checkpoint')?.snapshot;
    const { files } = await takeSnapshot(workspace, { earlier: last ? loadSnapshot(workspace, last) : undefined, look });
    return hash('sha256', JSON.stringify([...files.folders].map(([path, { object }]) => [path, object])));
  } catch {
    return undefined;
  }
}
