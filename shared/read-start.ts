import { closeSync, openSync, readSync } from 'node:fs';

const PIECE_BYTES = 64 * 1024;

/** A file's first bytes. A size from `stat` is no guard: for a pipe or a device, which may never end, it is 0. */
export function readStart(path: string, mostBytes: number): Buffer {
  const pieces: Buffer[] = [];
  const fd = openSync(path, 'r');
  try {
    for (let left = mostBytes; left > 0;) {
      const piece = Buffer.allocUnsafe(Math.min(left, PIECE_BYTES));
      const count = readSync(fd, piece);
      if (count === 0) break;
      pieces.push(piece.subarray(0, count));
      left -= count;
    }
  } finally {
    closeSync(fd);
  }
  return Buffer.concat(pieces);
}
