import { type Dirent, readdirSync } from 'node:fs';
import { isAbsolute, join, resolve, sep } from 'node:path';
import { filterFor, matcherFor, walkFor } from '../../../shared/globs.ts';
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
  return (path) => globs.length > 0 && matches(displayPath(root, path));
}

/** The user's own patterns apply everywhere. moss's built-in ones skip third-party folders. */
export function foldersSkippedFor({ why }: Pick<ClosedGlob, 'why'>): string[] {
  return why === 'protected' ? ['**/{.git,.moss,__pycache__}'] : FOREIGN_FOLDERS;
}

interface Search {
  ignore: string[];
  gitignore?: boolean;
}

/** From `root`, with forward slashes. */
function filesAndLinks(root: string, { ignore, gitignore }: Search): string[] {
  const isSkipped = matcherFor(ignore, { dot: true });
  const paths: string[] = [];
  if (gitignore) {
    const choose = (path: string, entry: Dirent): 'leave' | undefined =>
      entry.isDirectory() && isSkipped(path) ? 'leave' : undefined;
    for (const { path, kind, isLeftOut } of walk(root, { choose }))
      if (!isLeftOut && (kind === 'file' || kind === 'link')) paths.push(path);
    return paths;
  }
  const folders = [''];
  for (const folder of folders) {
    for (const entry of entriesIn(join(root, folder))) {
      const path = folder + entry.name;
      if (entry.isFile() || entry.isSymbolicLink()) paths.push(path);
      else if (entry.isDirectory() && !isSkipped(path)) folders.push(`${path}/`);
    }
  }
  return paths;
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Absolute paths of files and links, sorted. Links to folders are not followed. */
export type FindPaths = (root: string, globs: string[], search: Search) => Promise<string[]>;

/** For one look at a workspace: searches of a whole tree share one listing of it. */
export function pathFinder(): FindPaths {
  const listings = new Map<string, string[]>();
  return async (root, globs, search) => {
    if (!search.gitignore && !globs.every((glob) => glob.startsWith('**/')))
      return findPaths(root, globs, search);
    const key = JSON.stringify([root, search]);
    const listing = listings.get(key) ?? filesAndLinks(root, search);
    listings.set(key, listing);
    const isSkipped = matcherFor(search.ignore, { dot: true });
    const prefix = join(resolve(root), sep);
    return filterFor(globs, { dot: true })(listing)
      .filter((path) => !isSkipped(path))
      .map((path) => prefix + (sep === '/' ? path : path.replaceAll('/', sep)))
      .sort();
  };
}

/** Enters only the folders that the globs can reach, which may lie outside `root`. */
export async function findPaths(
  root: string,
  globs: string[],
  options: Pick<Search, 'ignore'>,
): Promise<string[]> {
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
