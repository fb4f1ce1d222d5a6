// How the board describes a basis, as in rsync's algorithm: for each block, a weak sum that the host can roll along
// its own file, and a strong one that confirms a find. The weak sum takes four bytes at a step, to spare the
// board's CPU. Neither has the last word: the file that comes out is checked against its SHA-256.
import { hash } from 'node:crypto';

export const WEAK_BYTES = 4;
export const STRONG_BYTES = 8;
export const SUM_BYTES = WEAK_BYTES + STRONG_BYTES;
/** A sample of a basis is this long. The host looks for them at every `SAMPLE_STRIDE` bytes of its file. */
export const SAMPLE_STRIDE = 256;
export const SAMPLE_MATCH_BYTES = 32;
export const SAMPLE_BYTES = SAMPLE_STRIDE + SAMPLE_MATCH_BYTES;

/** The sums of a basis fit one message. */
const MOST_BLOCKS = 250_000;
const FACTOR = 0x9e3779b1 | 0;

/** A smaller block wastes less around each change, and costs more sums. A multiple of 64. */
export function blockBytesFor(size: number): number {
  return Math.ceil(Math.max(512, Math.sqrt(size) / 4, size / MOST_BLOCKS) / 64) * 64;
}

export function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A product carries changes only upwards, so the high half is folded into the low one first. */
function wordAt(view: DataView, at: number): number {
  const word = view.getInt32(at, true);
  return word ^ (word >>> 16);
}

export function weakSum(view: DataView, start: number, blockBytes: number): number {
  let sum = 0;
  for (let at = start; at < start + blockBytes; at += 4) sum = Math.imul(sum + wordAt(view, at), FACTOR);
  return sum;
}

/** What the first word of a block has been multiplied by. */
export function weightFor(blockBytes: number): number {
  let weight = 1;
  for (let at = 0; at < blockBytes; at += 4) weight = Math.imul(weight, FACTOR);
  return weight;
}

/** From the weak sum of the block at `start`, that of the block four bytes on. */
export function rolled(
  sum: number,
  view: DataView,
  start: number,
  blockBytes: number,
  weight: number,
): number {
  return Math.imul(sum - Math.imul(wordAt(view, start), weight) + wordAt(view, start + blockBytes), FACTOR);
}

/** As Latin-1 text, which is quicker to make than a Buffer, and serves as a key. */
export function strongSum(block: Buffer): string {
  return hash('sha256', block, 'binary').slice(0, STRONG_BYTES);
}
