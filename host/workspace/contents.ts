// Copies of files, each content once. A holder is a folder of hard links into a pool, named by SHA-256.
// The file system counts the links, so deleting a holder can never take a copy from another.
import { constants, existsSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { chmod, copyFile, link, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hashFile } from '../../shared/hashing.ts';

export interface Holder {
  pool: string;
  folder: string;
}

async function holds(folder: string, digest: string): Promise<boolean> {
  const path = join(folder, digest);
  return existsSync(path) && (await hashFile(path)).sha256 === digest;
}

/** Keeps a copy of the file at `path`, whose SHA-256 is `digest`. */
export async function keepContent({ pool, folder }: Holder, path: string, digest: string): Promise<void> {
  const [pooled, held] = [join(pool, digest), join(folder, digest)];
  for (const one of [pool, folder]) await mkdir(one, { recursive: true, mode: 0o700 });
  // A link that fails costs only space: the content is then copied.
  await link(pooled, held).catch(() => {});
  if (await holds(folder, digest)) return;
  for (const damaged of [pooled, held]) await rm(damaged, { force: true });
  await copyFile(path, held, constants.COPYFILE_FICLONE);
  await chmod(held, 0o600);
  await link(held, pooled).catch(() => {});
}

/** Writes a kept content to `path`, where nothing may be. False if the copy is missing or damaged. */
export async function copyContent({ folder }: Holder, digest: string, path: string): Promise<boolean> {
  if (!(await holds(folder, digest))) return false;
  await mkdir(dirname(path), { recursive: true });
  await copyFile(join(folder, digest), path, constants.COPYFILE_FICLONE);
  return true;
}

/** Frees the contents that no holder has any more. */
export function sweepPool(pool: string): void {
  for (const name of existsSync(pool) ? readdirSync(pool) : []) {
    const path = join(pool, name);
    if (lstatSync(path, { throwIfNoEntry: false })?.nlink === 1) rmSync(path, { force: true });
  }
}
