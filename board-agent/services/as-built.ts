// A shipped release's tree lasts for weeks, and a person or the service may write in it. This tells where it has left
// the build that passed, and puts it back.
import { chmodSync, mkdirSync, renameSync, symlinkSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { HashCache } from '../../shared/hash-cache.ts';
import { breathe } from '../../shared/hashing.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { currentPath, damaged, isShipped, readApp, treePath, type ShippedRelease } from '../releases/app.ts';
import { stampOf } from '../releases/folder-record.ts';
import { clearOut, isBytecode, type Fate } from '../releases/kept.ts';
import { hashesFileIn, isLarge, isSameFile, share, writeLargeFiles } from '../releases/large-files.ts';
import { readManifest } from '../releases/manifests.ts';
import { copy, Store } from '../releases/store.ts';
import { flush } from '../releases/stored.ts';
import { contentOf, hasContent, look, remove, setMode } from '../releases/tree.ts';
import { readProducts } from './trees.ts';

const MOST_NAMED = 3;
/** A tree is looked over again after this many times what the last look took, so scrapes cost a board about 2%. */
const REST = 50;

const lastLooks = new Map<string, { tree: string; changed: string[]; dueMs: number }>();

/** A stamp's ctime is left out, since a new hard link moves it too. */
function bears(path: string, stamp: string): boolean {
  const stats = look(path);
  if (!stats) return stamp === '';
  return stamp === stampOf(stats) || stamp.startsWith(`${stats.size} ${stats.mtimeMs} `);
}

async function stands(hashes: HashCache, root: string, entry: ManifestEntry): Promise<boolean> {
  const path = join(root, entry.path);
  const stats = look(path);
  if (entry.kind === 'file') return hasContent(hashes, path, entry);
  if (entry.kind === 'folder') return stats?.isDirectory() === true;
  return stats?.isSymbolicLink() === true && (await contentOf(hashes, path, stats)) === entry.content;
}

/** The shipped entries that the build left as they came. */
function sourcesOf(home: string, release: ShippedRelease): ManifestEntry[] {
  const rebuilt = new Map(readProducts(home, release.shipped.tree)?.rebuilt);
  return readManifest(home, release).filter(({ path }) => !rebuilt.has(path));
}

/** By size and time. A shipped file that differs in those is read, since it may only have been touched. */
async function changedFiles(home: string, release: ShippedRelease): Promise<string[]> {
  const root = treePath(home, release.shipped.tree);
  const { products = [], rebuilt = [], sources = [] } = readProducts(home, release.shipped.tree) ?? {};
  const changed = new Set<string>();
  for (const [path, stamp] of [...sources, ...rebuilt, ...products]) {
    await breathe();
    if (!isBytecode(path) && !bears(join(root, path), stamp)) changed.add(path);
  }
  if (changed.size === 0) return [];
  const hashes = new HashCache(hashesFileIn(home));
  for (const entry of sourcesOf(home, release))
    if (changed.has(entry.path) && (await stands(hashes, root, entry))) changed.delete(entry.path);
  return [...changed];
}

function named(paths: string[]): string {
  const more = paths.length > MOST_NAMED ? `, and ${paths.length - MOST_NAMED} more` : '';
  return paths.slice(0, MOST_NAMED).join(', ') + more;
}

/** A sentence if the release's files are no longer those that passed, or ''. */
export async function describeChanges(home: string, release: ShippedRelease): Promise<string> {
  const [{ tree }, startMs] = [release.shipped, performance.now()];
  let last = lastLooks.get(home);
  if (last?.tree !== tree || startMs >= last.dueMs) {
    const changed = await changedFiles(home, release);
    last = { tree, changed, dueMs: startMs + REST * (performance.now() - startMs) };
    lastLooks.set(home, last);
  }
  return last.changed.length > 0
    ? `Release ${release.number} is not as it passed. Changed on the board since: ${named(last.changed)}.`
    : '';
}

async function place(store: Store, root: string, entry: ManifestEntry): Promise<void> {
  const path = join(root, entry.path);
  if (entry.kind === 'link') return symlinkSync(entry.content, path);
  if (entry.kind === 'folder') mkdirSync(path, { recursive: true });
  else await copy(store.pathOf(entry), path, entry.size);
  chmodSync(path, entry.mode);
  await Promise.all([path, dirname(path)].map(flush));
}

/**
 * Before a rollback: gives each shipped file the content that the digest names. What stood there instead is kept.
 * Gives sentences on that.
 */
export async function restoreSources(
  home: string,
  release: ShippedRelease,
  signal: AbortSignal,
): Promise<string[]> {
  const [root, store] = [treePath(home, release.shipped.tree), new Store(join(home, 'objects'))];
  const sources = sourcesOf(home, release);
  const spoilt = new Map<string, ManifestEntry>();
  for (const entry of sources) {
    await breathe(signal);
    // What lies behind a link that has replaced its folder is not in the tree.
    if (spoilt.has(dirname(entry.path)) || !(await stands(store.hashes, root, entry)))
      spoilt.set(entry.path, entry);
    else if (entry.kind === 'file') {
      const path = join(root, entry.path);
      const mode = look(path)?.mode ?? 0;
      // The build may have chosen other permissions, so only those that a start needs come back.
      setMode(path, mode, (mode & 0o7777) | (entry.mode & 0o500));
    }
  }
  const notes: string[] = [];
  if (spoilt.size > 0) {
    const files = [...spoilt.values()].filter(({ kind }) => kind === 'file');
    const placeOf = ({ path }: ManifestEntry): string => join(currentPath(home), path);
    const [lost] = await store.lacking(files, { signal, placeOf });
    if (lost) throw damaged(release, `${lost.path} was changed, and the board has no sound copy of it`);
    await store.needRoomFor(files, (note) => notes.push(note));
    const isUnderSpoilt = (path: string): boolean =>
      path !== '.' && (spoilt.has(path) || isUnderSpoilt(dirname(path)));
    // A file that the current release links to is its own, and stays with it.
    const fateOf = (path: string, stats: Stats): Fate => {
      if (!isUnderSpoilt(path)) return 'stay';
      return isSameFile(join(currentPath(home), path), stats) ? 'delete' : 'keep';
    };
    notes.push(`Release ${release.number} was changed on the board. Put back: ${named([...spoilt.keys()])}.`);
    notes.push(...(await clearOut(home, root, fateOf)));
    for (const entry of spoilt.values()) await place(store, root, entry);
  }
  // Either release may yet rewrite a file that they share. A switch mends that, in both directions.
  const trees = [release.shipped.tree, readApp(home).tree].map((tree) => join('trees', tree));
  await writeLargeFiles(home, { trees, files: sources.filter(isLarge) });
  await store.hashes.save();
  lastLooks.delete(home);
  return notes;
}

/**
 * After a confirmation: the releases before give up their copies of a large file for the new one's. Until then the new
 * one shares nothing, so neither its build nor its trial can spoil the release that the board would go back to.
 */
export async function shareLargeFiles(home: string): Promise<void> {
  const [current, ...earlier] = readApp(home).releases.filter(isShipped).toReversed();
  const large = current ? sourcesOf(home, current).filter(isLarge) : [];
  if (!current || large.length === 0) return;
  const hashes = new HashCache(hashesFileIn(home));
  const pairs: { from: string; to: string; mode: number }[] = [];
  for (const release of earlier) {
    const contents = new Map(sourcesOf(home, release).map(({ path, content }) => [path, content]));
    for (const entry of large.filter(({ path, content }) => contents.get(path) === content)) {
      const from = join(treePath(home, current.shipped.tree), entry.path);
      const to = join(treePath(home, release.shipped.tree), entry.path);
      const mode = look(to)?.mode;
      if (mode === undefined || mode !== look(from)?.mode) continue;
      if ((await hasContent(hashes, from, entry)) && (await hasContent(hashes, to, entry)))
        pairs.push({ from, to, mode });
    }
  }
  // Last, since each link has the file read again.
  const draft = join(home, 'objects', 'shared.new');
  for (const { from, to, mode } of pairs) {
    await remove(draft);
    if (!(await share(from, draft))) return;
    setMode(draft, look(draft)?.mode ?? 0, mode & 0o7777);
    await flush(draft);
    renameSync(draft, to);
  }
  await remove(draft);
}
