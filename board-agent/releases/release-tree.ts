// Each release runs in a tree of its own, which shares no file with any other.
import {
  chmodSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  symlinkSync,
  type Stats,
} from 'node:fs';
import { messageOf } from '../../shared/error.ts';
import { breathe } from '../../shared/hashing.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { allPids, namesIn } from '../proc.ts';
import { damaged, deployedTo, newTreeName, treePath, type Release } from './app.ts';
import { clearOut, isBytecode } from './kept.ts';
import { copy, type Store } from './store.ts';
import { flush } from './stored.ts';
import {
  contentOf,
  hasContent,
  intactFiles,
  look,
  placeFolder,
  remove,
  removeExtras,
  setMode,
} from './tree.ts';

/** Flushes that run together share a commit of the journal. */
const FLUSHES_AT_ONCE = 64;

function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return '';
  }
}

/** Trees that are not current, and that no process runs in or has a file open in. Newest first. */
export async function idleTrees(home: string, current: string): Promise<string[]> {
  const idle = new Set(namesIn(treePath(home)).filter((name) => name !== current));
  if (idle.size === 0) return [];
  const prefix = `${realpathSync(treePath(home))}/`;
  for (const pid of allPids()) {
    await breathe();
    for (const link of ['cwd', 'exe', ...namesIn(`/proc/${pid}/fd`).map((fd) => `fd/${fd}`)]) {
      const target = targetOf(`/proc/${pid}/${link}`);
      if (target.startsWith(prefix)) idle.delete(target.slice(prefix.length).split('/')[0] ?? '');
    }
  }
  return [...idle].toSorted((a, b) => Number.parseInt(b) - Number.parseInt(a));
}

/** A tree that is no longer in use. Updating it is much quicker than copying, and spares the board's flash. */
export interface Donor {
  path: string;
  intact: Map<string, Stats>;
}

/** Leaves in a retired tree only what is `intact`, and keeps elsewhere what no deploy put there. */
function retire(home: string, name: string, intact: Donor['intact'] = new Map()): Promise<string[]> {
  const [tree, deployed] = [treePath(home, name), deployedTo(home, name)];
  return clearOut(home, tree, async (path, stats) => {
    if (intact.has(path)) return 'stay';
    if (isBytecode(path)) return 'delete';
    const content = deployed.has(path) ? await contentOf(`${tree}/${path}`, stats) : undefined;
    return content !== undefined && deployed.get(path)?.includes(content) ? 'delete' : 'keep';
  });
}

/** Also returns a note on the files that were moved out of it and kept. */
export async function findDonor(
  home: string,
  [name]: string[],
  entries: ManifestEntry[],
  signal: AbortSignal,
): Promise<{ donor: Donor; notes: string[] }> {
  const none = { donor: { path: '', intact: new Map() }, notes: [] };
  if (name === undefined) return none;
  const path = treePath(home, name);
  const intact = await intactFiles(path, entries, signal);
  // A tree that cannot be cleared is left to removeTrees, which says why.
  return retire(home, name, intact).then(
    (notes) => ({ donor: { path, intact }, notes }),
    () => none,
  );
}

/** The disk works on the flush while the processor checks the hash. */
async function settle(path: string, entry: ManifestEntry, release: Release): Promise<void> {
  const [, isRight] = look(path) ? await Promise.all([flush(path), hasContent(path, entry)]) : [];
  if (!isRight) throw damaged(release, `${entry.path} does not match its hash`);
}

async function layOut(
  { path: tree, intact }: Donor,
  release: Release,
  entries: ManifestEntry[],
  store: Store,
): Promise<void> {
  const written: ManifestEntry[] = [];
  await placeFolder(tree, 0o755);
  for (const entry of entries) {
    const path = `${tree}/${entry.path}`;
    const kept = intact.get(entry.path);
    await breathe();
    if (entry.kind === 'folder') await placeFolder(path, entry.mode);
    else if (kept) setMode(path, kept, entry.mode);
    else {
      await remove(path);
      if (entry.kind === 'link') symlinkSync(entry.content, path);
      else written.push(entry);
      if (entry.kind !== 'file' || !store.lists(entry)) continue;
      await copy(store.pathOf(entry), path, entry.size);
      chmodSync(path, entry.mode);
    }
  }
  await removeExtras(tree, entries, () => true);
  for (let at = 0; at < written.length; at += FLUSHES_AT_ONCE) {
    const some = written.slice(at, at + FLUSHES_AT_ONCE);
    await Promise.all(some.map((entry) => settle(`${tree}/${entry.path}`, entry, release)));
  }
  await flush(tree);
}

/** Gives the name of a new tree, every file of which has been checked against its hash and is on the disk. */
export async function buildTree(
  home: string,
  release: Release,
  entries: ManifestEntry[],
  { donor, store }: { donor: Donor; store: Store },
): Promise<string> {
  const name = newTreeName(release);
  const tree = treePath(home, name);
  if (donor.intact.size > 0) {
    try {
      await layOut(donor, release, entries, store);
      renameSync(donor.path, tree);
      await flush(treePath(home));
      return name;
    } catch {
      // A workload that ran with sudo may have left what cannot be removed.
    }
  }
  mkdirSync(tree, { recursive: true });
  try {
    await layOut({ path: tree, intact: new Map() }, release, entries, store);
  } catch (error) {
    await remove(tree);
    throw error;
  }
  return name;
}

/** Gives a sentence on what was kept, if anything was. */
export async function removeTree(home: string, name: string): Promise<string[]> {
  const notes = await retire(home, name);
  await remove(treePath(home, name));
  return notes;
}

/** Also returns a warning for each tree that could not be removed. */
export async function removeTrees(home: string, trees: string[]): Promise<string[]> {
  const notes: string[] = [];
  const warning = (error: unknown): string[] => [`An old release could not be removed: ${messageOf(error)}`];
  for (const name of trees) notes.push(...(await removeTree(home, name).catch(warning)));
  return notes;
}
