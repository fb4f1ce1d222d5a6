import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf } from '../ledger/events.ts';
import type { StoredRun } from '../ledger/store.ts';

export interface Artifact {
  runId: string;
  /** Absolute. */
  path: string;
  size: number;
  /** As recorded when it was stored. Only evidence has one. */
  sha256: string | null;
}

/** Every file that a run left in its folder. */
export function artifactsOf({ id, dir, entries }: StoredRun): Artifact[] {
  const recorded = [
    ...entriesOf(entries, 'measurement_judged').flatMap(({ files }) => files),
    ...entriesOf(entries, 'evidence_handed').map(({ file }) => file),
  ];
  const hashes = new Map(recorded.map(({ path, sha256 }) => [join(dir, path), sha256]));
  return readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .filter((name) => !name.startsWith('owner.'))
    .sort()
    .flatMap((name) => {
      const path = join(dir, name);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? { runId: id, path, size: stats.size, sha256: hashes.get(path) ?? null } : [];
    });
}
