// A disk takes about a millisecond for each MB of a file that it frees, and a card far longer. It does that when the
// last descriptor closes, so a file that is held open loses its name at once, and no deploy need wait for the rest.
import { close, unlinkSync } from 'node:fs';
import { unlink } from 'node:fs/promises';
import { stampsEachChange } from '../../shared/file-clock.ts';
import { openToRead } from '../../shared/hashing.ts';

let freeing: Promise<unknown> = Promise.resolve();

/** To be awaited before a disk is taken to be short of room. */
export const whenFreed = (): Promise<unknown> => freeing;

/** A network or FUSE file system would keep an open file under a hidden name, and so its folder too. */
function hold(file: string | Buffer): number | undefined {
  const path = file.toString();
  try {
    return stampsEachChange(path, path) ? openToRead(path) : undefined;
  } catch {
    return undefined;
  }
}

export async function removeLargeFile(file: string | Buffer): Promise<void> {
  // One at a time, so that the thread pool has room for flushes.
  await freeing;
  const fd = hold(file);
  if (fd === undefined) return unlink(file);
  try {
    unlinkSync(file);
  } finally {
    freeing = Promise.all([freeing, new Promise((resolve) => close(fd, resolve))]).then(() => {});
  }
}
