// Each release runs in a tree of its own, which shares only large files, and only with the tree before it.
import { chmodSync, mkdirSync, realpathSync, renameSync, symlinkSync, type Stats } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { messageOf } from '../../shared/error.ts';
import { targetOf } from '../../shared/file-clock.ts';
import { HashCache } from '../../shared/hash-cache.ts';
import { breathe } from '../../shared/hashing.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { allPids, namesIn } from '../proc.ts';
import { currentPath, damaged, newTreeName, treePath, type Release } from './app.ts';
import { clearOut, isBytecode, type Fate } from './kept.ts';
import { hashesFileIn, isLarge, isSameFile, share, writeLargeFiles } from './large-files.ts';
import { deployedTo } from './manifests.ts';
import { currentTree, sharableFiles } from './shared-trees.ts';
import { copy, type Store } from './store.ts';
import { flush, flushAll, MOST_FLUSHED_SINGLY } from './stored.ts';
import type { EarlyCopies } from './transfer/early-copies.ts';
import {
  contentOf,
  hasContent,
  intactFiles,
  look,
  placeFolder,
  remove,
  removeExtras,
  setMode,
  type Intact,
} from './tree.ts';

/** Flushes that run together share a commit of the journal. */
const FLUSHES_AT_ONCE = 64;

/** Trees that are not current, and that no process runs in or has a file open in. Newest first. */
export async function idleTrees(home: string, current: string): Promise<string[]> {
  const idle = new Set(namesIn(treePath(home)).filter((name) => name !== current));
  if (idle.size === 0) return [];
  const prefix = `${realpathSync(treePath(home))}/`;
  for (const pid of allPids()) {
    await breathe();
    // Most of a board's processes are the kernel's or another user's.
    if (targetOf(`/proc/${pid}/exe`) === '') continue;
    for (const link of ['cwd', 'exe', ...namesIn(`/proc/${pid}/fd`).map((fd) => `fd/${fd}`)]) {
      const target = targetOf(`/proc/${pid}/${link}`);
      if (target.startsWith(prefix)) idle.delete(target.slice(prefix.length).split('/')[0] ?? '');
    }
  }
  return [...idle].toSorted((a, b) => Number.parseInt(b) - Number.parseInt(a));
}

/** What a new tree can be made of, without copying from the store. */
export interface Donor {
  /** A tree that is no longer in use, if any. Updating it is much quicker than copying, and spares the board's flash. */
  path: string;
  intact: Intact;
  /** The current tree's file, for each large one that the new tree may link to. */
  sharable: Map<string, string>;
  copies?: EarlyCopies;
}

/** Leaves in a retired tree only what is `intact`, and keeps elsewhere what no deploy put there. */
function retire(
  home: string,
  name: string,
  hashes: HashCache,
  intact: Intact = new Map(),
): Promise<string[]> {
  const [tree, deployed] = [treePath(home, name), deployedTo(home, name, intact)];
  async function fateOf(path: string, stats: Stats): Promise<Fate> {
    if (isBytecode(path)) return 'delete';
    const content = deployed.has(path) ? await contentOf(hashes, `${tree}/${path}`, stats) : undefined;
    return content !== undefined && deployed.get(path)?.includes(content) ? 'delete' : 'keep';
  }
  return clearOut(home, tree, fateOf, intact);
}

/**
 * Also returns a note on the files that were moved out of it and kept. A tree that is to be built in shares no file,
 * since the release before is still running then.
 */
export async function findDonor(
  store: Store,
  [name]: string[],
  entries: ManifestEntry[],
  { signal, willBuild }: { signal: AbortSignal; willBuild?: boolean },
): Promise<{ donor: Donor; notes: string[] }> {
  const { home, hashes } = store;
  const path = name === undefined ? '' : treePath(home, name);
  const sharable = willBuild ? new Map<string, string>() : await sharableFiles(store, entries, path);
  const none = { donor: { path: '', intact: new Map(), sharable }, notes: [] };
  if (name === undefined) return none;
  const mayBeLinked = (entry: ManifestEntry, stats: Stats): boolean =>
    isSameFile(sharable.get(entry.path) ?? '', stats);
  const { intact } = await intactFiles(path, entries, { hashes, signal, mayBeLinked });
  // A tree that cannot be cleared is left to removeTrees, which says why.
  return retire(home, name, hashes, intact).then(
    (notes) => ({ donor: { path, intact, sharable }, notes }),
    () => none,
  );
}

/** The files that a new tree will copy from the store, and those whose content the board has nowhere. */
export async function needsOf(
  store: Store,
  { intact, sharable }: Donor,
  entries: ManifestEntry[],
  signal: AbortSignal,
): Promise<{ copied: ManifestEntry[]; wanted: ManifestEntry[] }> {
  const isCopied = ({ kind, path }: ManifestEntry): boolean =>
    kind === 'file' && !intact.has(path) && !sharable.has(path);
  // A check may have run in a large one, and a rollback will need it.
  const doubtful = entries.filter(
    (entry) => isCopied(entry) || isLarge(entry) || (entry.kind === 'file' && !store.lists(entry)),
  );
  const placeOf = ({ path }: ManifestEntry): string => join(currentPath(store.home), path);
  return { copied: entries.filter(isCopied), wanted: await store.lacking(doubtful, { signal, placeOf }) };
}

/** Checks new files against their hashes, and puts them on the disk, which works on that meanwhile. */
async function settle(
  { hashes }: Store,
  tree: string,
  written: ManifestEntry[],
  release: Release,
): Promise<void> {
  async function check(): Promise<void> {
    for (const entry of written) {
      if (!(await hasContent(hashes, `${tree}/${entry.path}`, entry)))
        throw damaged(release, `${entry.path} does not match its hash`);
    }
  }
  async function flushEach(): Promise<void> {
    if (written.length > MOST_FLUSHED_SINGLY && (await flushAll(tree))) return;
    for (let at = 0; at < written.length; at += FLUSHES_AT_ONCE) {
      const some = written.slice(at, at + FLUSHES_AT_ONCE).map(({ path }) => `${tree}/${path}`);
      await Promise.all(some.filter(look).map(flush));
    }
    await flush(tree);
  }
  hashes.noteWrites();
  await Promise.all([flushEach(), check()]);
}

async function layOut(
  { path: tree, intact, sharable, copies }: Donor,
  release: Release,
  entries: ManifestEntry[],
  store: Store,
): Promise<void> {
  const written: ManifestEntry[] = [];
  await placeFolder(tree, 0o755);
  for (const entry of entries) {
    const mode = intact.get(entry.path);
    if (mode === entry.mode) continue;
    const path = `${tree}/${entry.path}`;
    await breathe();
    if (entry.kind === 'folder') await placeFolder(path, entry.mode);
    else if (mode !== undefined) setMode(path, mode, entry.mode);
    else {
      await remove(path);
      if (entry.kind === 'link') symlinkSync(entry.content, path);
      else written.push(entry);
      if (entry.kind !== 'file') continue;
      const twin = sharable.get(entry.path);
      if (!(twin && (await share(twin, path)))) {
        if (!store.lists(entry)) continue;
        if (!(await copies?.moveTo(path, entry))) await copy(store.pathOf(entry), path, entry.size);
      }
      chmodSync(path, entry.mode);
    }
  }
  await removeExtras(tree, entries, intact, () => true);
  await settle(store, tree, written, release);
}

async function makeTree(
  tree: string,
  release: Release,
  entries: ManifestEntry[],
  donor: Donor,
  store: Store,
): Promise<void> {
  if (donor.intact.size > 0) {
    try {
      await layOut(donor, release, entries, store);
      renameSync(donor.path, tree);
      return await flush(dirname(tree));
    } catch {
      // A workload that ran with sudo may have left what cannot be removed.
    }
  }
  mkdirSync(tree, { recursive: true });
  try {
    await layOut({ ...donor, path: tree, intact: new Map() }, release, entries, store);
  } catch (error) {
    await remove(tree);
    throw error;
  }
}

/** Gives the name of a new tree, every file of which has been checked against its hash and is on the disk. */
export async function buildTree(
  home: string,
  release: Release,
  entries: ManifestEntry[],
  { donor, store }: { donor: Donor; store: Store },
): Promise<string> {
  const name = newTreeName(release);
  await makeTree(treePath(home, name), release, entries, donor, store);
  const trees = [relative(home, treePath(home, name)), currentTree(home)].filter(Boolean);
  await writeLargeFiles(home, { trees, files: entries.filter(isLarge) });
  await store.hashes.save();
  return name;
}

/** Gives a sentence on what was kept, if anything was. */
export async function removeTree(home: string, name: string): Promise<string[]> {
  if (!look(treePath(home, name))) return [];
  const notes = await retire(home, name, new HashCache(hashesFileIn(home)));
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
