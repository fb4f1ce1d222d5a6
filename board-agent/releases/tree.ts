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
import { unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../../shared/error.ts';
import { breathe, hashFile } from '../../shared/hashing.ts';
import { parentOf, type ManifestEntry } from '../../shared/manifest.ts';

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

/** Each path inside a tree, from its root, as far as it can be listed. */
export async function* under(tree: string): AsyncGenerator<[string, Stats]> {
  const folders: (string | Buffer)[] = look(tree)?.isDirectory() ? [tree] : [];
  for (const folder of folders) {
    await breathe();
    for (const child of canList(folder) ? childrenOf(folder) : []) {
      const stats = look(child);
      if (stats?.isDirectory()) folders.push(child);
      if (stats) yield [child.toString().slice(tree.length + 1), stats];
    }
  }
}

/** Follows no link, and gets into the read-only folders that some build tools leave. */
export async function remove(path: string | Buffer): Promise<void> {
  const stats = look(path);
  if (!stats) return;
  await breathe();
  if (!stats.isDirectory()) return stats.size > LARGE_BYTES ? unlink(path) : unlinkSync(path);
  if ((stats.mode & 0o700) !== 0o700) chmodSync(path, 0o700);
  for (const child of childrenOf(path)) await remove(child);
  rmdirSync(path);
}

/** As in a manifest: a file's hash, or a link's target. Undefined for anything else, or if it cannot be read. */
export async function contentOf(path: string, stats: Stats): Promise<string | undefined> {
  if (stats.isSymbolicLink()) return readlinkSync(path);
  return stats.isFile() ? hashOf(path) : undefined;
}

async function hashOf(path: string, signal?: AbortSignal): Promise<string | undefined> {
  try {
    return (await hashFile(path, signal)).sha256;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'EACCES', 'EIO')) return undefined;
    throw error;
  }
}

export async function hasContent(path: string, entry: ManifestEntry, signal?: AbortSignal): Promise<boolean> {
  return (await hashOf(path, signal)) === entry.content;
}

/** The manifest's files that stand in the tree with the right bytes, by path. */
export async function intactFiles(
  tree: string,
  entries: ManifestEntry[],
  signal?: AbortSignal,
): Promise<Map<string, Stats>> {
  const intact = new Map<string, Stats>();
  const folders = new Set(look(tree)?.isDirectory() ? [''] : []);
  for (const entry of entries) {
    // What is reached through a link is not in the tree.
    if (!folders.has(parentOf(entry.path))) continue;
    const path = `${tree}/${entry.path}`;
    const stats = look(path);
    if (entry.kind === 'folder' && stats?.isDirectory()) folders.add(entry.path);
    // A file with another hard link could be changed through that link.
    if (entry.kind !== 'file' || !stats?.isFile() || stats.nlink > 1 || stats.size !== entry.size) continue;
    if (await hasContent(path, entry, signal)) intact.set(entry.path, stats);
  }
  return intact;
}

export function setMode(path: string, stats: Stats | undefined, mode: number): void {
  if (stats === undefined || (stats.mode & 0o7777) !== mode) chmodSync(path, mode);
}

export async function placeFolder(path: string, mode: number): Promise<void> {
  const stats = look(path);
  if (stats?.isDirectory()) return setMode(path, stats, mode);
  await remove(path);
  mkdirSync(path);
  chmodSync(path, mode);
}

/** Removes each thing in the manifest's folders that is no entry itself, and that `isUnwanted` picks. */
export async function removeExtras(
  tree: string,
  entries: ManifestEntry[],
  isUnwanted: (path: string) => boolean,
): Promise<void> {
  const listed = new Set(entries.map((entry) => entry.path));
  const folders = entries.filter((entry) => entry.kind === 'folder').map((entry) => join(tree, entry.path));
  for (const child of [tree, ...folders].flatMap(childrenOf)) {
    const path = child.toString().slice(tree.length + 1);
    if (!listed.has(path) && isUnwanted(path)) await remove(child);
  }
}
