// Single files and folders, for the file probes and the model's tools.
import { constants, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { Exit, hasCode, MossError } from '../../shared/error.ts';
import type { DiskContent } from '../../shared/generated/moss/board/v1/DiskContent.ts';
import type { DiskEntry } from '../../shared/generated/moss/board/v1/DiskEntry.ts';
import type { DiskListing } from '../../shared/generated/moss/board/v1/DiskListing.ts';
import { MOST_FILE_BYTES } from '../../shared/probe-wire.ts';
import { USUAL_MODE, writeWholeAsync } from '../../shared/write.ts';

const MOST_LISTED = 5000;
const MOST_LINKS = 40;

function from(folder: string, path: string): string {
  // Not join(), which would resolve `link/..` by its spelling.
  return isAbsolute(path) ? path : `${folder}/${path}`;
}

async function follow(path: string, links = 0): Promise<string> {
  try {
    return await fs.realpath(path);
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  const folder = await follow(dirname(path), links);
  const last = join(folder, basename(path));
  const target = await fs.readlink(last).catch(() => undefined);
  if (target === undefined) return last;
  if (links === MOST_LINKS) throw new MossError(Exit.failed, `${last} leads through too many links.`);
  return follow(from(folder, target), links + 1);
}

/** Where a path leads, whether or not its last parts exist. */
export function resolvePath(path: string): Promise<string> {
  return follow(from(homedir(), path.replace(/^~(\/+|$)/, '')));
}

function needRegularFile(path: string, stats: Stats): void {
  if (stats.isFile()) return;
  throw new MossError(
    Exit.failed,
    `${path} is ${stats.isDirectory() ? 'a folder' : 'a device, socket or pipe'}, not a file.`,
  );
}

export async function readFile(path: string, offset: number, maxBytes: number): Promise<DiskContent> {
  const stats = await fs.stat(path);
  needRegularFile(path, stats);
  const limit = Math.min(maxBytes, MOST_FILE_BYTES);
  // One byte more tells whether there is more, as the size under /proc cannot.
  const buffer = Buffer.allocUnsafe(limit + 1);
  const handle = await fs.open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  let filled = 0;
  try {
    while (filled < buffer.length) {
      const { bytesRead } = await handle.read(buffer, filled, buffer.length - filled, offset + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
  } finally {
    await handle.close();
  }
  return {
    path,
    data: buffer.subarray(0, Math.min(filled, limit)),
    size: stats.size,
    truncated: filled > limit,
  };
}

async function describe(folder: string, name: string): Promise<DiskEntry> {
  const path = join(folder, name);
  const stats = await fs.lstat(path).catch(() => undefined);
  if (!stats) return { name, kind: 'other' };
  const entry = { name, size: stats.size, mode: stats.mode & 0o7777, modifiedAt: Math.floor(stats.mtimeMs) };
  if (stats.isSymbolicLink())
    return { ...entry, kind: 'link', target: await fs.readlink(path).catch(() => '') };
  return { ...entry, kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other' };
}

export async function listFolder(path: string): Promise<DiskListing> {
  const names = (await fs.readdir(path)).toSorted();
  const entries = await Promise.all(names.slice(0, MOST_LISTED).map((name) => describe(path, name)));
  return { path, entries, total: names.length };
}

function replace(path: string, data: Buffer, old: Stats | undefined): Promise<void> {
  return writeWholeAsync(path, data, {
    mode: old ? 0o600 : USUAL_MODE,
    flush: true,
    prepare: old && ((draft) => draft.chown(old.uid, old.gid).then(() => draft.chmod(old.mode))),
  });
}

export async function writeFile(path: string, data: Buffer): Promise<void> {
  await fs.mkdir(dirname(path), { recursive: true });
  const old = await fs.stat(path).catch(() => undefined);
  if (!old) return replace(path, data, undefined);
  needRegularFile(path, old);
  await fs.access(path, constants.W_OK);
  try {
    await replace(path, data, old);
  } catch (error) {
    // Under /sys, in another's folder or on a mount point, a file can be written but not replaced.
    if (!hasCode(error, 'EACCES', 'EPERM', 'ENOENT', 'EBUSY')) throw error;
    await fs.writeFile(path, data);
  }
}
