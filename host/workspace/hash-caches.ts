// The host's hash caches, one for each folder. They lie with the user's settings, where no checkout can put one.
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../../shared/agent-folder.ts';
import { HashCache } from '../../shared/hash-cache.ts';
import { configDir } from './config-dir.ts';

/** CI, goals and comparisons scan many folders that never come back. */
const KEPT_CACHES = 40;

function pruneCaches(folder: string): void {
  try {
    const files = readdirSync(folder).map((name) => join(folder, name));
    if (files.length <= KEPT_CACHES) return;
    const dated = files.map((file) => ({ file, usedMs: statSync(file).atimeMs }));
    for (const { file } of dated.toSorted((a, b) => b.usedMs - a.usedMs).slice(KEPT_CACHES)) rmSync(file);
  } catch {
    // There are none yet, or another moss is pruning them.
  }
}

/** Runs one pass over some files. `key` tells them from others: their folder, and the purpose if it picks other files. */
export async function withHashCache<Result>(
  key: string,
  pass: (hashes: HashCache) => Promise<Result>,
): Promise<Result> {
  const folder = join(configDir(), 'hashes');
  const hashes = new HashCache(join(folder, shortHash(key)));
  try {
    return await pass(hashes);
  } finally {
    await hashes.save();
    pruneCaches(folder);
  }
}
