// Copies of the sealed files as they were, named by digest.
import { chmod, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Exit, hasCode, MossError } from '../../../shared/error.ts';
import { hashFile } from '../../../shared/hashing.ts';
import { configDir } from '../../config/folder.ts';
import { copyContent, keepContent, type Holder } from '../../workspace/contents.ts';

/** The hash of the file's content; null if `path` is not a file. */
export async function digestOf(path: string): Promise<string | null> {
  try {
    return (await stat(path)).isFile() ? (await hashFile(path)).sha256 : null;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES')) return null;
    throw error;
  }
}

const holderOf = (folder: string): Holder => ({ pool: contentsPool(), folder });

/** Shared by the goals of every workspace, so that each content is kept once. */
export const contentsPool = (): string => join(configDir(), 'contents');

export function keepOriginal(store: string, path: string, digest: string): Promise<void> {
  return keepContent(holderOf(store), path, digest);
}

/** `path` must not exist. */
export async function restoreOriginal(
  store: string,
  path: string,
  digest: string,
  mode: number,
): Promise<void> {
  if (await copyContent(holderOf(store), digest, path)) return chmod(path, mode);
  throw new MossError(Exit.unproven, `${path} is sealed and was changed, and so was moss's copy of it.`, {
    next: 'Restore it from version control, then resume the run.',
  });
}
