import { readSync } from 'node:fs';

/** Fills `into` from that position, and gives the part that it filled: less only at the file's end. */
export function readAt(fd: number, position: number, into: Buffer): Buffer {
  let filled = 0;
  for (let count = 1; count > 0 && filled < into.length; filled += count)
    count = readSync(fd, into, filled, into.length - filled, position + filled);
  return into.subarray(0, filled);
}
