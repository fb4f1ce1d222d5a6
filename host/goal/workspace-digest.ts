import { hash } from 'node:crypto';
import { takeSnapshot } from '../workspace/snapshot.ts';
import { loadSnapshot } from '../workspace/stored-snapshots.ts';
import type { FileStates } from '../workspace/file-states.ts';
import type { Look } from '../workspace/look.ts';
import { lastEntry } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';

async function filesNow(run: Run, workspace: string, look: Look | undefined): Promise<FileStates> {
  const last = lastEntry(run.entries, 'checkpoint')?.snapshot;
  return (await takeSnapshot(workspace, { earlier: last ? loadSnapshot(workspace, last) : undefined, look }))
    .files;
}

/** A hash of all the files that a checkpoint covers. Undefined if no checkpoint can be taken. */
export async function workspaceDigest(run: Run, workspace: string, look?: Look): Promise<string | undefined> {
  try {
    const files = look?.checkpoints.get(workspace) ?? (await filesNow(run, workspace, look));
    return hash('sha256', JSON.stringify([...files.folders].map(([path, { object }]) => [path, object])));
  } catch {
    return undefined;
  }
}
