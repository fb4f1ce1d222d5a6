import { readSync, writeFileSync, writevSync } from 'node:fs';

/** Fills `into` from that position, and gives the part that it filled: less only at the file's end. */
export function readAt(fd: number, position: number, into: Buffer): Buffer {
  let filled = 0;
  for (let count = 1; count > 0 && filled < into.length; filled += count)
    count = readSync(fd, into, filled, into.length - filled, position + filled);
  return into.subarray(0, filled);
}

/** At the file's position. A write falls short where the disk fills, and only the next one says so. */
export function writeAll(fd: number, pieces: Buffer[]): void {
  let written = writevSync(fd, pieces);
  for (const piece of pieces) {
    if (written < piece.length) writeFileSync(fd, piece.subarray(Math.max(0, written)));
    written -= piece.length;
  }
}
