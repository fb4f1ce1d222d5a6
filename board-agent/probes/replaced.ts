// A file on a board is in no checkpoint and no repository, so the one that a write replaces is copied first.
import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { hashFile } from '../../shared/hashing.ts';
import { newShelf } from '../releases/kept.ts';
import { writeFile } from './disk.ts';

/** These show the kernel's state, and store nothing. */
const VIRTUAL = /^\/(sys|proc)\//;

/** The hash of what this agent last wrote to each path, which needs no copy. */
const written = new Map<string, string>();

async function keepCopy(agentFolder: string, path: string, incoming: string): Promise<string> {
  const old = await stat(path).catch(() => undefined);
  if (!old?.isFile() || old.size === 0 || VIRTUAL.test(path)) return '';
  if ([incoming, written.get(path)].includes((await hashFile(path)).sha256)) return '';
  const shelf = newShelf(agentFolder, 'replaced');
  const copy = join(shelf, basename(path));
  try {
    await copyFile(path, copy, constants.COPYFILE_FICLONE);
    return copy;
  } catch (error) {
    await rm(shelf, { recursive: true, force: true });
    throw error;
  }
}

/** Returns the path of the copy, or nothing if no copy was needed. */
export async function writeKeepingCopy(agentFolder: string, path: string, data: Buffer): Promise<string> {
  const incoming = createHash('sha256').update(data).digest('hex');
  const copy = await keepCopy(agentFolder, path, incoming);
  await writeFile(path, data);
  written.set(path, incoming);
  return copy;
}
