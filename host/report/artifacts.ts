import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { recordedFiles } from '../ledger/files.ts';
import type { StoredRun } from '../ledger/store.ts';

export interface Artifact {
  runId: string;
  /** Absolute. */
  path: string;
  size: number;
  /** As recorded when it was stored, or when the run ended. The log itself has none. */
  sha256: string | null;
}

/** Every file that a run left in its folder. */
export function artifactsOf({ id, dir, entries }: StoredRun): Artifact[] {
  const recorded = [...recordedFiles(entries).values()];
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
