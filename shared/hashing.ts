// Reads and hashes files without holding up the process. hash-cache.ts knows when that can be spared.
import { createHash, hash as hashOf, type Hash } from 'node:crypto';
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;
const PIECE_BYTES = 256 * 1024;

let sliceStart = 0;

/**
 * On small files, blocking calls are several times quicker than the thread pool. Awaiting this between
 * them keeps the process responsive, for the agent may be stamping a job's output meanwhile.
 */
export function breathe(signal?: AbortSignal): Promise<void> | undefined {
  return performance.now() - sliceStart < SLICE_MS ? undefined : nextSlice(signal);
}

async function nextSlice(signal: AbortSignal | undefined): Promise<void> {
  await setImmediate();
  sliceStart = performance.now();
  signal?.throwIfAborted();
}

const buffer = Buffer.allocUnsafe(PIECE_BYTES);

function fill(fd: number): number {
  let filled = 0;
  for (let count = 1; count > 0 && filled < PIECE_BYTES; filled += count)
    count = readSync(fd, buffer, filled, PIECE_BYTES - filled, null);
  return filled;
}

/** Without O_NONBLOCK, a file that has just been replaced by a FIFO would block for ever. */
export const openToRead = (path: string): number => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);

/**
 * A file's bytes, piece by piece. Only the last piece is short, or empty. All readers share one buffer: use each
 * piece before awaiting anything. A file that is given open stays open.
 */
export function* piecesOf(file: string | number): Generator<Buffer> {
  const fd = typeof file === 'number' ? file : openToRead(file);
  try {
    for (let count = PIECE_BYTES; count === PIECE_BYTES;) yield buffer.subarray(0, (count = fill(fd)));
  } finally {
    if (fd !== file) closeSync(fd);
  }
}

export async function hashFile(
  file: string | number,
  signal?: AbortSignal,
): Promise<{ sha256: string; size: number }> {
  let hash: Hash | undefined;
  let [sha256, size] = ['', 0];
  for (const piece of piecesOf(file)) {
    size += piece.length;
    if (piece.length === PIECE_BYTES) (hash ??= createHash('sha256')).update(piece);
    // For a small file, making a Hash takes longer than hashing.
    else sha256 = hash?.update(piece).digest('hex') ?? hashOf('sha256', piece);
    await breathe(signal);
  }
  return { sha256, size };
}
