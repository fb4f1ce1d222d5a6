import { isAbsolute, resolve } from 'node:path';
import picomatch from 'picomatch';
import { displayPath } from '../../tools/files/path.ts';
import { FOREIGN_FOLDERS } from './conventions.ts';
import type { ClosedGlob } from './seal.ts';

/** A user's pattern, read as git reads an ignore line: a folder takes what is in it, and a bare name is at any depth. */
export function userGlob(workspace: string, pattern: string): string {
  const typed = pattern.trim();
  const isAnchored = /\/./.test(typed);
  const path = isAbsolute(typed)
    ? displayPath(workspace, typed)
    : typed.replace(/^\.\//, '').replace(/\/$/, '');
  if (path === '.' || path === '') return '**';
  return `${isAnchored ? '' : '**/'}${path}{,/**}`;
}

/** Letter case is ignored, as some file systems do. */
export function globMatcher(root: string, globs: string[]): (path: string) => boolean {
  const matches = picomatch(globs, { dot: true, nocase: true });
  return (path) => matches(displayPath(root, path));
}

/** What the user named is looked for everywhere; conventions are not applied to other people's code. */
export function foldersSkippedFor({ why }: Pick<ClosedGlob, 'why'>): string[] {
  return why === 'protected' ? ['**/{.git,.moss,__pycache__}'] : FOREIGN_FOLDERS;
}

/** Absolute paths of files and links. Links to folders are not followed. */
export async function findPaths(
  root: string,
  globs: string[],
  options: { ignore: string[]; gitignore?: boolean },
): Promise<string[]> {
  const { globby } = await import('globby');
  const entries = await globby(globs, {
    ...options,
    cwd: root,
    dot: true,
    onlyFiles: false,
    objectMode: true,
    expandDirectories: false,
    followSymbolicLinks: false,
    suppressErrors: true,
  });
  return entries
    .filter(({ dirent }) => dirent.isFile() || dirent.isSymbolicLink())
    .map(({ path }) => resolve(root, path))
    .sort();
}
