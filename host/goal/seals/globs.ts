import { isAbsolute, resolve, sep } from 'node:path';
import { matcherFor, walkFor } from '../../../shared/globs.ts';
import { displayPath } from '../../tools/files/path.ts';
import { walk } from '../../workspace/walk.ts';
import { FOREIGN_FOLDERS } from './conventions.ts';
import type { ClosedGlob } from './seal.ts';

/**
 * Reads a user's pattern like a .gitignore line: a folder includes its contents, and a bare name matches at any
 * depth.
 */
export function userGlob(workspace: string, pattern: string): string {
  const typed = pattern.trim().replaceAll(sep, '/');
  const isAnchored = /\/./.test(typed);
  const path = isAbsolute(typed)
    ? displayPath(workspace, typed)
    : typed.replace(/^\.\//, '').replace(/\/$/, '');
  if (path === '.' || path === '') return '**';
  return `${isAnchored ? '' : '**/'}${path}{,/**}`;
}

/** Letter case is ignored, as some file systems do. */
export function globMatcher(root: string, globs: string[]): (path: string) => boolean {
  const matches = matcherFor(globs, { dot: true, nocase: true });
  return (path) => matches(displayPath(root, path));
}

/** The user's own patterns apply everywhere. moss's built-in ones skip third-party folders. */
export function foldersSkippedFor({ why }: Pick<ClosedGlob, 'why'>): string[] {
  return why === 'protected' ? ['**/{.git,.moss,__pycache__}'] : FOREIGN_FOLDERS;
}

/** Absolute paths of files and links. Links to folders are not followed. */
export async function findPaths(
  root: string,
  globs: string[],
  options: { ignore: string[]; gitignore?: boolean },
): Promise<string[]> {
  if (options.gitignore) {
    const [isWanted, isSkipped] = [
      matcherFor(globs, { dot: true }),
      matcherFor(options.ignore, { dot: true }),
    ];
    return [...walk(root, { choose: (path) => (isSkipped(path) ? 'leave' : undefined) })]
      .filter(({ path, kind, isLeftOut }) => !isLeftOut && ['file', 'link'].includes(kind) && isWanted(path))
      .map(({ path }) => resolve(root, path))
      .sort();
  }
  const { default: glob } = await import('fast-glob');
  const entries = await walkFor(globs, (fs) =>
    glob(globs, {
      fs,
      ignore: options.ignore,
      cwd: root,
      dot: true,
      onlyFiles: false,
      objectMode: true,
      followSymbolicLinks: false,
      suppressErrors: true,
    }),
  );
  return entries
    .filter(({ dirent }) => dirent.isFile() || dirent.isSymbolicLink())
    .map(({ path }) => resolve(root, path))
    .sort();
}
