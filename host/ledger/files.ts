// The files in a run's folder, and the hashes that its log holds of them.
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { piecesOf, hashFile } from '../../shared/hashing.ts';
import type { Entry } from './events.ts';
import type { StoredFile } from './events/check.ts';
import { LOG_FILE } from './log.ts';

/** Each folder in here is recorded as a whole when it is judged. One that was never judged is written again. */
export const MEASUREMENTS = 'measurements';

/** Paths below `dir`, with `/`. The log and the owner files are left out. */
export function filesIn(dir: string, folder = ''): string[] {
  return readdirSync(join(dir, folder), { withFileTypes: true }).flatMap((item) => {
    const path = folder + item.name;
    if (item.isDirectory()) return filesIn(dir, `${path}/`);
    const isContent = path !== LOG_FILE && !/^owner\.\d+$/.test(path) && item.name !== '.DS_Store';
    return isContent ? [path] : [];
  });
}

function filesOf(entry: Entry): StoredFile[] {
  if (entry.type === 'evidence_handed') return [entry.file];
  return entry.type === 'measurement_judged' || entry.type === 'run_ended' ? (entry.files ?? []) : [];
}

/** By path, each as it was last recorded. */
export function recordedFiles(entries: readonly Entry[]): Map<string, StoredFile> {
  return new Map(entries.flatMap(filesOf).map((file) => [file.path, file]));
}

/** moss writes no links or unreadable files. Skipping one lets the run end, and `verify` reports it. */
function describe(dir: string, path: string): StoredFile[] {
  const hash = createHash('sha256');
  try {
    const stats = lstatSync(join(dir, path));
    if (!stats.isFile()) return [];
    for (const piece of piecesOf(join(dir, path))) hash.update(piece);
    return [{ path, size: stats.size, sha256: hash.digest('hex') }];
  } catch {
    return [];
  }
}

/** The files to record when a run ends. Those in subfolders never change; those at the top may be rewritten. */
export function unrecordedFiles(dir: string, entries: readonly Entry[]): StoredFile[] {
  const paths = filesIn(dir).filter((path) => !path.startsWith(`${MEASUREMENTS}/`));
  if (paths.length === 0) return [];
  const recorded = recordedFiles(entries);
  return paths
    .filter((path) => !recorded.has(path) || !path.includes('/'))
    .flatMap((path) => describe(dir, path))
    .filter(({ path, sha256 }) => recorded.get(path)?.sha256 !== sha256);
}

/** A sentence for each file that is gone or is not as it was stored. */
export async function changedFiles(runDir: string, files: readonly StoredFile[]): Promise<string[]> {
  const problems: string[] = [];
  for (const { path, sha256 } of files) {
    const found = await hashFile(join(runDir, path)).catch(() => undefined);
    if (found?.sha256 !== sha256) problems.push(`${path} ${found ? 'was changed' : 'is missing'}.`);
  }
  return problems;
}
