import type { Dirent } from 'node:fs';
import { isAbsolute, join, resolve, sep } from 'node:path';
import { type Listing, matcherFor, narrow, walkFor } from '../../../shared/globs.ts';
import { displayPath } from '../../tools/files/path.ts';
import type { Look } from '../../workspace/look.ts';
import { walkByFolder } from '../../workspace/walk.ts';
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

function entriesIn(folder: string, look: Look): readonly Dirent[] {
  try {
    return look.entriesIn(folder);
  } catch {
    return [];
  }
}

const filesAndLinks = (entries: readonly Dirent[]): string[] =>
  entries.filter((entry) => entry.isFile() || entry.isSymbolicLink()).map(({ name }) => name);

/** The files and links under `root`, without the folders that `ignore` matches. Links to folders are not followed. */
export function listingOf(root: string, { ignore, gitignore }: Search, look: Look): Listing {
  const isSkipped = matcherFor(ignore, { dot: true });
  if (gitignore) {
    const choose = (path: string, entry: Dirent): 'leave' | undefined =>
      entry.isDirectory() && isSkipped(path) ? 'leave' : undefined;
    return Array.from(walkByFolder(root, { choose, look }), ({ folder, files }) => [
      folder,
      filesAndLinks(files),
    ]);
  }
  const listing: Listing = [];
  const folders = [''];
  for (const folder of folders) {
    const entries = entriesIn(`${root}/${folder}`, look);
    listing.push([folder, filesAndLinks(entries)]);
    for (const { name } of entries.filter((entry) => entry.isDirectory()))
      if (!isSkipped(folder + name)) folders.push(`${folder}${name}/`);
  }
  return listing;
}

/** Absolute and sorted, without the files that `ignore` matches. */
export function pathsIn(root: string, listing: Listing, { ignore }: Search): string[] {
  const isSkipped = matcherFor(ignore, { dot: true });
  const prefix = join(resolve(root), sep);
  return listing
    .flatMap(([folder, names]) => names.map((name) => folder + name))
    .filter((path) => !isSkipped(path))
    .map((path) => prefix + (sep === '/' ? path : path.replaceAll('/', sep)))
    .sort();
}

/** Absolute paths of files and links, sorted. Links to folders are not followed. */
export type FindPaths = (root: string, globs: string[], search: Search) => Promise<string[]>;

/** Searches of a whole tree share one listing of it. */
export function pathFinder(look: Look): FindPaths {
  const listings = new Map<string, Listing>();
  return async (root, globs, search) => {
    if (!search.gitignore && !globs.every((glob) => glob.startsWith('**/')))
      return findPaths(root, globs, search);
    const key = JSON.stringify([root, search]);
    const listing = listings.get(key) ?? listingOf(root, search, look);
    listings.set(key, listing);
    return pathsIn(root, narrow(listing, globs, { dot: true }), search);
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
