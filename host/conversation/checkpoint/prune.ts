import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { storedRuns } from '../../ledger/store.ts';
import { objectsFolder } from '../../workspace/objects.ts';
import { knownFile } from '../../workspace/known-files.ts';
import { objectsOf } from '../../workspace/stored-snapshots.ts';

/** Undefined while a run is open or unreadable, since then nobody knows what it needs. */
function objectsInUse(workspace: string): Set<string> | undefined {
  const snapshots = new Set<string>();
  let isCertain = true;
  for (const { record, entries } of storedRuns(workspace, { children: true }, () => (isCertain = false))) {
    if (record.status === 'running') return undefined;
    for (const entry of entries) {
      if (entry.type === 'checkpoint' && entry.snapshot) snapshots.add(entry.snapshot);
      if (entry.type !== 'rewound' && entry.type !== 'files_restored') continue;
      if (entry.replaced) snapshots.add(entry.replaced);
      if (entry.placed) snapshots.add(entry.placed);
    }
  }
  return isCertain ? objectsOf(workspace, snapshots) : undefined;
}

/** Frees the copies that only deleted runs needed. */
export function pruneCheckpoints(workspace: string): void {
  const folder = objectsFolder(workspace);
  if (!existsSync(folder)) return;
  const stored = readdirSync(folder);
  const used = objectsInUse(workspace);
  if (!used) return;
  rmSync(knownFile(workspace), { force: true });
  for (const name of stored) if (!used.has(name)) rmSync(join(folder, name), { force: true });
}
