// Keeps the check folders that were used last. CI gives each run a workspace, and so a folder, of its own.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { takeLock } from '../lock.ts';
import { namesIn } from '../proc.ts';
import {
  productsFileIn,
  readProducts,
  stampOf,
  stateFileIn,
  treeIn,
  type FolderState,
  type Products,
} from './folder-record.ts';
import { clearOut, isBytecode } from './kept.ts';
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

function madeIn(home: string): [deployed: Map<string, string>, Products] {
  try {
    return [new Map(readStored<FolderState>(stateFileIn(home))?.deployed), readProducts(home)];
  } catch {
    // If its records cannot be read, nothing in the folder counts as ours to delete.
    return [new Map(), new Map()];
  }
}

/** Gives a sentence on what was kept, if anything was. */
export async function removeFolder(home: string): Promise<string[]> {
  const [tree, [deployed, products]] = [treeIn(home), madeIn(home)];
  // This record goes first, so that what a crash leaves is never taken for a whole build.
  await remove(stateFileIn(home));
  const notes = await clearOut(home, tree, async (path, stats) => {
    if (isBytecode(path) || products.get(path) === stampOf(stats)) return 'delete';
    return deployed.has(path) && (await contentOf(join(tree, path), stats)) === deployed.get(path)
      ? 'delete'
      : 'keep';
  });
  const records = [stateFileIn(home), productsFileIn(home)].flatMap((file) => [file, `${file}.new`]);
  for (const path of [tree, ...records, join(home, 'incoming')]) await remove(path);
  if (namesIn(home).length === 0) await remove(home);
  return notes;
}

/** Notes that `key` is about to be used, and removes the folders that this pushes out. Gives what was kept. */
export async function makeWayFor(key: string, checks: string, signal: AbortSignal): Promise<string[]> {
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
      notes.push(...(await removeFolder(home).finally(releaseFolder)));
    }
    mkdirSync(join(checks, key, 'incoming'), { recursive: true });
    await writeStored(file, { newestFirst } satisfies Order);
    return notes;
  } finally {
    release();
  }
}
