// A tree is a folder that a manifest is laid out in. Anything may have been done to it since.
import {
  accessSync,
  chmodSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmdirSync,
  unlinkSync,
  type Stats,
} from 'node:fs';
import { hasCode } from '../../shared/error.ts';
import type { HashCache } from '../../shared/hash-cache.ts';
import { breathe } from '../../shared/hashing.ts';
import { parentOf, type ManifestEntry } from '../../shared/manifest.ts';
import { removeLargeFile } from './freeing.ts';

/** Freeing a file larger than this can hold up the process. */
const LARGE_BYTES = 2 ** 20;

export function look(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'EACCES', 'ELOOP')) return undefined;
    throw error;
  }
}

/** As bytes, since what a build or a workload writes need not have a UTF-8 name. */
export function childrenOf(folder: string | Buffer): Buffer[] {
  const prefix = Buffer.concat([Buffer.from(folder), Buffer.from('/')]);
  return readdirSync(folder, 'buffer').map((name) => Buffer.concat([prefix, name]));
}

export function canList(folder: string | Buffer): boolean {
  try {
    accessSync(folder, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

export interface Paths {
  has: (path: string) => boolean;
}

/** What is in one of a tree's folders, but for the paths in `except`: its path from the tree's root, and its file. */
export function* childrenIn(
  tree: string,
  folder: string | Buffer,
  except?: Paths,
): Generator<[string, string | Buffer]> {
  // Strings are several times quicker than bytes, and do for all but a name that is not UTF-8.
  const names = typeof folder === 'string' ? readdirSync(folder) : undefined;
  const isText = names?.every((name) => !name.includes('\uFFFD'));
  for (const child of names && isText
    ? names.map((name) => `${folder.toString()}/${name}`)
    : childrenOf(folder)) {
    const path = child.toString().slice(tree.length + 1);
    if (!except?.has(path)) yield [path, child];
  }
}

/** Each path inside a tree, from its root, as far as it can be listed. */
export async function* under(tree: string, except?: Paths): AsyncGenerator<[string, Stats]> {
  const folders: (string | Buffer)[] = look(tree)?.isDirectory() ? [tree] : [];
  for (const folder of folders) {
    await breathe();
    for (const [path, child] of canList(folder) ? childrenIn(tree, folder, except) : []) {
      const stats = look(child);
      if (stats?.isDirectory()) folders.push(child);
      if (stats) yield [path, stats];
    }
  }
}

/** Follows no link, and gets into the read-only folders that some build tools leave. */
export async function remove(path: string | Buffer): Promise<void> {
  const stats = look(path);
  if (!stats) return;
  await breathe();
  if (!stats.isDirectory()) return stats.size > LARGE_BYTES ? removeLargeFile(path) : unlinkSync(path);
  if ((stats.mode & 0o700) !== 0o700) chmodSync(path, 0o700);
  for (const child of childrenOf(path)) await remove(child);
  rmdirSync(path);
}

/** As in a manifest: a file's hash, or a link's target. Undefined for anything else, or if it cannot be read. */
export async function contentOf(
  hashes: Pick<HashCache, 'hash'>,
  path: string,
  stats: Stats,
  signal?: AbortSignal,
): Promise<string | undefined> {
  if (stats.isSymbolicLink()) return readlinkSync(path);
  try {
    return stats.isFile() ? (await hashes.hash(path, stats, signal)).sha256 : undefined;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'EACCES', 'EIO')) return undefined;
    throw error;
  }
}

export async function hasContent(
  hashes: Pick<HashCache, 'hash'>,
  path: string,
  entry: ManifestEntry,
  signal?: AbortSignal,
): Promise<boolean> {
  const stats = look(path);
  if (!stats?.isFile() || stats.size !== entry.size) return false;
  return (await contentOf(hashes, path, stats, signal)) === entry.content;
}

/** The manifest's files that stand in a tree with the right bytes: the mode that each has there, by path. */
export type Intact = Map<string, number>;

interface Inspection {
  hashes: HashCache;
  signal?: AbortSignal;
  /** Asked of a file with another hard link, through which it could be changed. */
  mayBeLinked: (entry: ManifestEntry, stats: Stats) => boolean | Promise<boolean>;
}

/** Also gives the latest time that one of them bears. */
export async function intactFiles(
  tree: string,
  entries: ManifestEntry[],
  { hashes, signal, mayBeLinked }: Inspection,
): Promise<{ intact: Intact; latestMs: number }> {
  const intact: Intact = new Map();
  const folders = new Set(look(tree)?.isDirectory() ? [''] : []);
  let latestMs = 0;
  for (const entry of entries) {
    // What is reached through a link is not in the tree.
    if (!folders.has(parentOf(entry.path))) continue;
    const pause = breathe(signal);
    if (pause) await pause;
    const path = `${tree}/${entry.path}`;
    const stats = look(path);
    if (entry.kind === 'folder' && stats?.isDirectory()) folders.add(entry.path);
    if (entry.kind !== 'file' || !stats?.isFile() || stats.size !== entry.size) continue;
    if (stats.nlink > 1 && !(await mayBeLinked(entry, stats))) continue;
    if ((hashes.known(stats) ?? (await contentOf(hashes, path, stats, signal))) !== entry.content) continue;
    intact.set(entry.path, stats.mode & 0o7777);
    latestMs = Math.max(latestMs, stats.mtimeMs, stats.ctimeMs);
  }
  return { intact, latestMs };
}

/** A needless change of mode would give the file a new ctime, and have it read again. */
export function setMode(path: string, present: number, mode: number): void {
  if ((present & 0o7777) !== mode) chmodSync(path, mode);
}

export async function placeFolder(path: string, mode: number): Promise<void> {
  const stats = look(path);
  if (stats?.isDirectory()) return setMode(path, stats.mode, mode);
  await remove(path);
  mkdirSync(path);
  chmodSync(path, mode);
}

/** Removes each thing in the manifest's folders that is no entry itself, and that `isUnwanted` picks. */
export async function removeExtras(
  tree: string,
  entries: ManifestEntry[],
  intact: Intact,
  isUnwanted: (path: string) => boolean,
): Promise<void> {
  const others = new Set(entries.filter(({ path }) => !intact.has(path)).map(({ path }) => path));
  const folders = entries.filter((entry) => entry.kind === 'folder').map((entry) => `${tree}/${entry.path}`);
  for (const folder of [tree, ...folders]) {
    await breathe();
    for (const [path, child] of childrenIn(tree, folder, intact))
      if (!others.has(path) && isUnwanted(path)) await remove(child);
  }
}
