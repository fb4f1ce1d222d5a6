import { constants, openSync, readSync } from 'node:fs';

/** Without O_NONBLOCK, a file that has just been replaced by a FIFO would block for ever. */
export function openToRead(path: string): number {
  return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
}

/** Fills `into` from that position, and gives the part that it filled: less only at the file's end. */
export function readAt(fd: number, position: number, into: Buffer): Buffer {
  let filled = 0;
  for (let count = 1; count > 0 && filled < into.length; filled += count)
    count = readSync(fd, into, filled, into.length - filled, position + filled);
  return into.subarray(0, filled);
}
