import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { hasCode } from '../../../shared/error.ts';

/** Where a write to `path` would really land: links are followed, even to a file that does not exist yet. */
export function resolvePath(workspace: string, path: string): string {
  const absolute = resolve(workspace, path);
  try {
    return realpathSync.native(absolute);
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  const entry = resolveEntry(workspace, absolute);
  const isLink = lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? resolvePath(dirname(entry), readlinkSync(entry)) : entry;
}

/** As `resolvePath`, but a link at the end is itself meant, as when it is moved. */
export function resolveEntry(workspace: string, path: string): string {
  const absolute = resolve(workspace, path);
  return join(resolvePath(workspace, dirname(absolute)), basename(absolute));
}

/** Relative, with forward slashes, inside the workspace; absolute outside it. */
export function displayPath(workspace: string, path: string): string {
  // `relative` is slow, and a large workspace asks for each of its files.
  const rest = sep === '/' && path.startsWith(`${workspace}/`) ? path.slice(workspace.length) : '/';
  if (!/\/\.{0,2}(\/|$)/.test(rest)) return rest.slice(1);
  const inner = relative(workspace, path);
  if (inner.split(sep)[0] === '..' || isAbsolute(inner)) return path;
  return inner.replaceAll(sep, '/') || '.';
}
