// What a build consists of. The host and the board each derive its digest, from the same list.
import { createHash } from 'node:crypto';
import { Exit, MossError } from './error.ts';

/** About ten times a large ROS workspace. A longer list is most likely the wrong folder. */
export const MAX_ENTRIES = 200_000;

export interface ManifestEntry {
  /** Relative, with `/`. A folder comes before what it holds. */
  path: string;
  kind: 'file' | 'folder' | 'link';
  /** Permission bits; 0 for a link. */
  mode: number;
  size: number;
  /** A file's SHA-256 in hex, a link's target, or nothing for a folder. */
  content: string;
}

/** Names the paths, modes and content. Times and owners are no part of a build. */
export function digestOf(entries: readonly ManifestEntry[]): string {
  const hash = createHash('sha256');
  let page = '';
  for (const { path, kind, mode, content } of entries) {
    page += `${kind} ${mode} ${path}\0${content}\0`;
    if (page.length < 2 ** 15) continue;
    hash.update(page);
    page = '';
  }
  return hash.update(page).digest('hex');
}

export function sizeOf(entries: readonly ManifestEntry[]): number {
  return entries.reduce((sum, entry) => sum + entry.size, 0);
}

/** The folder that holds a manifest's path; empty at the top. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** Why a manifest could not be laid out inside its own folder, if there is a reason. */
export function flawIn(entries: readonly ManifestEntry[]): string | undefined {
  const kinds = new Map<string, ManifestEntry['kind']>([['', 'folder']]);
  for (const { path, kind, content } of entries) {
    if (/(^|\/)\.{0,2}(\/|$)|\0/.test(path)) return `"${path}" is not a plain relative path`;
    if (kinds.has(path)) return `"${path}" is listed twice`;
    if (kinds.get(parentOf(path)) !== 'folder') return `"${path}" is not inside a listed folder`;
    if (kind === 'file' && !/^[0-9a-f]{64}$/.test(content)) return `"${path}" has no SHA-256`;
    kinds.set(path, kind);
  }
  return undefined;
}

export function changedOnTheWay(path: string): MossError {
  return new MossError(Exit.unproven, `${path} changed while it was being sent, so nothing was deployed.`, {
    next: 'Run it again once nothing is writing to that file, or list the file in .mossignore.',
  });
}
