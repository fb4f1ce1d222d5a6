import { createHash } from 'node:crypto';
import { loadSnapshot, takeSnapshot } from '../workspace/snapshot.ts';
import { lastEntry } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';

/** A hash of all the files that a checkpoint covers. Undefined if no checkpoint can be taken. */
export async function workspaceDigest(run: Run, workspace: string): Promise<string | undefined> {
  try {
    const last = lastEntry(run.entries, 'checkpoint')?.snapshot;
    const { files } = await takeSnapshot(workspace, last ? loadSnapshot(workspace, last).files.keys() : []);
    const present = [...files]
      .filter(([, { kind }]) => kind !== 'absent')
      .map((file) => JSON.stringify(file));
    return createHash('sha256').update(present.sort().join('\n')).digest('hex');
  } catch {
    return undefined;
  }
}
