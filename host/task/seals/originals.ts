// Copies of the sealed files as they were, named by digest.
import { createHash } from 'node:crypto';
import { constants, createReadStream } from 'node:fs';
import { chmod, copyFile, mkdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Exit, hasCode, MossError } from '../../../shared/error.ts';

/** Of the bytes that reading `path` gives; null where it is not a file. */
export async function digestOf(path: string): Promise<string | null> {
  try {
    if (!(await stat(path)).isFile()) return null;
    const hash = createHash('sha256');
    await pipeline(createReadStream(path), hash);
    return hash.digest('hex');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES')) return null;
    throw error;
  }
}

export async function keepOriginal(store: string, path: string, digest: string): Promise<void> {
  await mkdir(store, { recursive: true, mode: 0o700 });
  await copyFile(path, join(store, digest), constants.COPYFILE_FICLONE);
  await chmod(join(store, digest), 0o600);
}

/** Nothing may be at `path`. */
export async function restoreOriginal(
  store: string,
  path: string,
  digest: string,
  mode: number,
): Promise<void> {
  if ((await digestOf(join(store, digest))) !== digest) {
    throw new MossError(Exit.unproven, `${path} is sealed and was changed, and so was moss's copy of it.`, {
      next: 'Restore it from version control, then resume the run.',
    });
  }
  await mkdir(dirname(path), { recursive: true });
  await copyFile(join(store, digest), path, constants.COPYFILE_FICLONE);
  await chmod(path, mode);
}
