// Keeps the check folders that were used last. CI gives each run a workspace, and so a folder, of its own.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { HashCache } from '../../shared/hash-cache.ts';
import { takeLock } from '../lock.ts';
import { namesIn } from '../proc.ts';
import {
  keptAs,
  productsFileIn,
  readProducts,
  stampOf,
  stateFileIn,
  treeIn,
  type FolderState,
  type Products,
} from './folder-record.ts';
import { clearOut, isBytecode } from './kept.ts';
import { hashesFileIn, largeFileIn } from './large-files.ts';
import { readStored, writeStored } from './stored.ts';
import { contentOf, look, remove } from './tree.ts';

const KEPT_FOLDERS = 20;

/** The order of use is stored as a list, not as dates, because a board's clock may jump by decades. */
interface Order {
  newestFirst: string[];
}

function orderIn(file: string): string[] {
  try {
    return readStored<Order>(file)?.newestFirst ?? [];
  } catch {
    // Losing the order costs a rebuild at worst, which is no reason to refuse a check.
    return [];
  }
}

function madeIn(home: string): [FolderState | undefined, Products] {
  try {
    return [readStored<FolderState>(stateFileIn(home)), readProducts(home)];
  } catch {
    // If its records cannot be read, nothing in the folder counts as ours to delete.
    return [undefined, new Map()];
  }
}

/** Gives a sentence on what was kept, if anything was. With no `measuredUntilMs`, all of that is kept for good. */
export async function removeFolder(home: string, measuredUntilMs = -1): Promise<string[]> {
  const [tree, [state, products]] = [treeIn(home), madeIn(home)];
  const [deployed, hashes] = [new Map(state?.deployed), new HashCache(hashesFileIn(home))];
  // This record goes first, so that what a crash leaves is never taken for a whole build.
  await remove(stateFileIn(home));
  const notes = await clearOut(home, tree, async (path, stats) => {
    if (isBytecode(path) || products.get(path) === stampOf(stats)) return 'delete';
    return deployed.has(path) && (await contentOf(hashes, join(tree, path), stats)) === deployed.get(path)
      ? 'delete'
      : keptAs(stats, deployed.has(path), state, measuredUntilMs);
  });
  const records = [stateFileIn(home), productsFileIn(home), largeFileIn(home)].flatMap((file) => [
    file,
    `${file}.new`,
  ]);
  for (const path of [tree, ...records, hashesFileIn(home), join(home, 'incoming')]) await remove(path);
  if (namesIn(home).length === 0) await remove(home);
  return notes;
}

/** Notes that `key` is about to be used, and removes the folders that this pushes out. Gives what was kept. */
export async function makeWayFor(
  key: string,
  checks: string,
  signal: AbortSignal,
  lastMeasuredIn: (tree: string) => number,
): Promise<string[]> {
  const notes: string[] = [];
  const file = join(checks, '.order.json');
  const release = await takeLock(`prune ${checks}`, { signal });
  try {
    const order = orderIn(file);
    if (order[0] === key) return notes;
    const others = [...order, ...namesIn(checks)].filter((name) => look(join(checks, name, 'incoming')));
    const newestFirst = [...new Set([key, ...others])];
    for (const name of newestFirst.splice(KEPT_FOLDERS)) {
      const home = join(checks, name);
      const releaseFolder = await takeLock(`deploy ${home}`, { signal });
      notes.push(...(await removeFolder(home, lastMeasuredIn(treeIn(home))).finally(releaseFolder)));
    }
    mkdirSync(join(checks, key, 'incoming'), { recursive: true });
    await writeStored(file, { newestFirst } satisfies Order);
    return notes;
  } finally {
    release();
  }
}
