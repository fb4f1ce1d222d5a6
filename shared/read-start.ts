import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { hasCode } from './error.ts';

const PIECE_BYTES = 64 * 1024;
const PIPE_WAIT_MS = 5000;

/** A blocking read of a pipe or a terminal could wait for ever, and deaf to signals, so this polls. */
function readPiece(fd: number, piece: Buffer, awaitsWriter: boolean): number {
  const deadline = performance.now() + PIPE_WAIT_MS;
  while (performance.now() < deadline) {
    try {
      const count = readSync(fd, piece);
      if (count > 0 || !awaitsWriter) return count;
    } catch (error) {
      if (!hasCode(error, 'EAGAIN')) throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  }
  throw new Error('it is a pipe or a device, and nothing was written to it for 5 s.');
}

/** A file's first bytes. A size from `stat` is no guard: for a pipe or a device, which may never end, it is 0. */
export function readStart(path: string, mostBytes: number): Buffer {
  const pieces: Buffer[] = [];
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const isPipe = fstatSync(fd).isFIFO();
    for (let left = mostBytes; left > 0;) {
      const piece = Buffer.allocUnsafe(Math.min(left, PIECE_BYTES));
      const count = readPiece(fd, piece, isPipe && pieces.length === 0);
      if (count === 0) break;
      pieces.push(piece.subarray(0, count));
      left -= count;
    }
  } finally {
    closeSync(fd);
  }
  return Buffer.concat(pieces);
}
