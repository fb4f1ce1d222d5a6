// Where the disk cannot clone, a large file lies on a board twice: in the store, where checks run in it by a hard
// link, and in an app's trees, which link to one copy. So no check can reach a running app's file, nor an app a
// check's, and each of the two copies mends the other. This file records who links to what.
import { constants, linkSync, type Stats } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { namesIn } from '../proc.ts';
import { readStored, writeStored } from './stored.ts';
import { look, remove } from './tree.ts';

const LARGE_BYTES = 8 * 2 ** 20;

export const isLarge = ({ size }: { size: number }): boolean => size >= LARGE_BYTES;

/** In the folder of an app or check: the large files of the tree that was laid out last. */
export interface LargeFiles {
  /** From that folder. An app's second tree is the one that was current then. */
  trees: string[];
  /** A check lists those that are links to the store, each with the time that it had after the sync. */
  files: (ManifestEntry & { mtimeMs?: number })[];
}

export const largeFileIn = (home: string): string => join(home, 'large.json');
export const hashesFileIn = (home: string): string => join(home, 'hashes');

export function readLargeFiles(home: string): LargeFiles {
  return readStored<LargeFiles>(largeFileIn(home)) ?? { trees: [], files: [] };
}

export async function writeLargeFiles(home: string, record: LargeFiles): Promise<void> {
  await (record.files.length > 0 ? writeStored(largeFileIn(home), record) : remove(largeFileIn(home)));
}

export function homesOf(agentFolder: string, kind: 'apps' | 'checks'): string[] {
  return namesIn(join(agentFolder, kind)).map((name) => join(agentFolder, kind, name));
}

/** Where an app or check was given this large content. The files may have been changed since. */
export function placesOf(home: string, content: string): string[] {
  try {
    const { trees, files } = readLargeFiles(home);
    return files.flatMap((file) =>
      file.content === content ? trees.map((tree) => join(home, tree, file.path)) : [],
    );
  } catch {
    // Another's damaged record is no reason to fail.
    return [];
  }
}

export function isSameFile(path: string, stats: Stats | undefined): boolean {
  const other = stats && look(path);
  return other !== undefined && other.ino === stats?.ino && other.dev === stats.dev;
}

/** False where the file system has no hard links, or `from` has just been pruned. */
export function links(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch {
    return false;
  }
}

/** A clone shares the blocks and nothing else, so it is the first choice. */
export async function share(from: string, to: string): Promise<boolean> {
  return copyFile(from, to, constants.COPYFILE_FICLONE_FORCE).then(
    () => true,
    () => links(from, to),
  );
}
