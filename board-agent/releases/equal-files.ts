// Keeps equal files in kept/ once, as hard links. A check that writes the same file in each run then costs no room.
import { randomUUID } from 'node:crypto';
import { closeSync, linkSync, readSync, renameSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { inodesBeingWritten } from '../../shared/file-clock.ts';
import { breathe, openToRead } from '../../shared/hashing.ts';
import { remove, under } from './tree.ts';

/** Below this, a link saves too little. */
const LEAST_BYTES = 64 * 1024;
/** Frames of one size may be there by the thousand. */
const MOST_COMPARED = 8;

async function areEqual(a: string, b: string, size: number): Promise<boolean> {
  const fds: number[] = [];
  try {
    for (const path of [a, b]) fds.push(openToRead(path));
    const [left, right] = [Buffer.alloc(LEAST_BYTES), Buffer.alloc(LEAST_BYTES)];
    for (let at = 0; at < size; at += LEAST_BYTES) {
      const counts = fds.map((fd, index) => readSync(fd, index === 0 ? left : right, 0, LEAST_BYTES, at));
      if (counts.some((count) => count !== Math.min(LEAST_BYTES, size - at)) || !left.equals(right))
        return false;
      await breathe();
    }
    return true;
  } catch {
    return false;
  } finally {
    for (const fd of fds) closeSync(fd);
  }
}

/**
 * Replaces each file in the new shelves by a link to an equal one that is in `kept` already. Gives how many bytes
 * `kept` then holds.
 */
export async function linkEqualFiles(kept: string, shelves: string[]): Promise<number> {
  const bySize = new Map<string, Map<number, string>>();
  const keyOf = ({ size, mode, uid }: Stats): string => `${size} ${mode} ${uid}`;
  const added: [string, Stats][] = [];
  const counted = new Set<number>();
  let bytes = 0;
  for await (const [path, stats] of under(kept)) {
    if (!stats.isFile() || counted.has(stats.ino)) continue;
    if (stats.nlink > 1) counted.add(stats.ino);
    bytes += stats.size;
    if (stats.size < LEAST_BYTES) continue;
    const file = `${kept}/${path}`;
    if (shelves.some((shelf) => file.startsWith(`${shelf}/`))) added.push([file, stats]);
    else bySize.set(keyOf(stats), (bySize.get(keyOf(stats)) ?? new Map()).set(stats.ino, file));
  }
  let written: Set<number> | undefined;
  // A file that has another link already may still be in use in a tree.
  for (const [file, stats] of added.filter(([, { nlink }]) => nlink === 1)) {
    const lookalikes = [...(bySize.get(keyOf(stats)) ?? [])];
    const namesakes = lookalikes.filter(([, other]) => basename(other) === basename(file));
    for (const [ino, twin] of (namesakes.length > 0 ? namesakes : lookalikes).slice(-MOST_COMPARED)) {
      if (!(await areEqual(file, twin, stats.size))) continue;
      written ??= await inodesBeingWritten();
      if (!written.has(stats.ino) && !written.has(ino) && (await replaceByLink(file, twin, kept)))
        bytes -= stats.size;
      break;
    }
  }
  return bytes;
}

async function replaceByLink(file: string, twin: string, kept: string): Promise<boolean> {
  const draft = `${kept}/.link-${randomUUID()}`;
  try {
    linkSync(twin, draft);
    renameSync(draft, file);
    return true;
  } catch {
    await remove(draft);
    return false;
  }
}
