// How the board describes a basis, as in rsync's algorithm: for each block, a weak sum that the host can roll along
// its own file, and a strong one that confirms a find. The weak sum is CRC-32, which Node works out natively: the
// agent runs without an optimising compiler, so it can afford no loop over bytes. Neither has the last word: the
// file that comes out is checked against its SHA-256.
import { hash } from 'node:crypto';
import { crc32 } from 'node:zlib';

export const WEAK_BYTES = 4;
export const STRONG_BYTES = 8;
export const SUM_BYTES = WEAK_BYTES + STRONG_BYTES;
/** A sample of a basis is this long. The host looks for them at every `SAMPLE_STRIDE` bytes of its file. */
export const SAMPLE_STRIDE = 256;
export const SAMPLE_MATCH_BYTES = 32;
export const SAMPLE_BYTES = SAMPLE_STRIDE + SAMPLE_MATCH_BYTES;

/** The sums of a basis fit one message. */
const MOST_BLOCKS = 250_000;

/** Past this many, their sums take the board and the link longer than smaller blocks would save. */
const MANY_BLOCKS = 10_000;

/** A smaller block wastes less around each change, and costs more sums. A multiple of 64. */
export function blockBytesFor(size: number): number {
  const root = Math.sqrt(size);
  const usual = Math.min(root, Math.max(root / 2, size / MANY_BLOCKS));
  return Math.ceil(Math.max(512, usual, size / MOST_BLOCKS) / 64) * 64;
}

export function weakSum(block: Buffer): number {
  return crc32(block) | 0;
}

/** As Latin-1 text, which is quicker to make than a Buffer, and serves as a key. */
export function strongSum(block: Buffer): string {
  return hash('sha256', block, 'binary').slice(0, STRONG_BYTES);
}
