// Build output. Ordinary work rewrites it, so it is not sealed, but an existing copy is not trusted either.
import { existsSync } from 'node:fs';
import { rm, utimes } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import { textOf } from './entry.ts';
import type { Seals } from './seal.ts';

const BUILD_FOLDER = /^(_?build([-_].*)?|cmake-build-.*|install|devel|dist|target|out)$/;

/** Innermost first, without the workspace itself. */
export function foldersAbove(workspace: string, path: string): string[] {
  const folder = dirname(path);
  return folder.startsWith(workspace + sep) ? [folder, ...foldersAbove(workspace, folder)] : [];
}

/** A name is not enough: some projects keep their own scripts in build/. */
function isBuildOutput(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  if (has('CMakeCache.txt')) return !has('CMakeLists.txt');
  return (
    /^(dist|target)$/.test(basename(folder)) || (BUILD_FOLDER.test(basename(folder)) && has('COLCON_IGNORE'))
  );
}

export const buildFolderOf = (workspace: string, path: string): string | undefined =>
  foldersAbove(workspace, path).findLast(isBuildOutput);

/** Whether a build has made this path, or is going to. */
export function isProduct(workspace: string, path: string): boolean {
  if (buildFolderOf(workspace, path) !== undefined) return true;
  return (
    !existsSync(path) &&
    relative(workspace, dirname(path))
      .split(sep)
      .some((name) => BUILD_FOLDER.test(name))
  );
}

/** The scripts that the acceptance runs, and whose author is the model. */
export function modelsScripts({ workspace, unwritten }: Seals): string[] {
  return unwritten.filter((path) => textOf(path) !== undefined && !isProduct(workspace, path));
}

/** Forces a rebuild: Python would run a cached module, and make would keep a program that is newer than its source. */
export async function distrustProducts({ files, testPrograms, programs }: Seals): Promise<void> {
  const folders = new Set(
    files
      .filter(({ path, digest, of }) => digest && !of && path.endsWith('.py'))
      .map(({ path }) => dirname(path)),
  );
  for (const folder of folders) await rm(join(folder, '__pycache__'), { recursive: true, force: true });
  if (!programs.includes('make')) return;
  // One that is missing is built anyway.
  for (const { path } of testPrograms) await utimes(path, 1, 1).catch(() => {});
}
