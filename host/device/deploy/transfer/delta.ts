// Spells a file out as stretches of the board's basis, and the bytes between them. See shared/transfer/blocks.ts.
import type { BasisBlocks__Output as Blocks } from '../../../../shared/generated/moss/board/v1/BasisBlocks.ts';
import { strongSum, SUM_BYTES, WEAK_BYTES, weakSum } from '../../../../shared/transfer/blocks.ts';
import type { Step } from '../../../../shared/transfer/frames.ts';

const WINDOW_BYTES = 2 ** 20;
/** After this many weak sums that misled, a block's worth of the file is passed over, so no file is slow to send. */
const MOST_MISLED = 16;

/** Fills `into` from that position of the file. */
export type Read = (position: number, into: Buffer) => Buffer;

/** For each byte, what it does to a CRC when it is followed by so many more. A CRC is linear, so it can be undone. */
function effectsOf(following: number): Int32Array {
  const bytes = Buffer.alloc(following + 1);
  const ofZero = weakSum(bytes);
  return Int32Array.from({ length: 256 }, (_, byte) => weakSum(bytes.fill(byte, 0, 1)) ^ ofZero);
}

const ENTERING = effectsOf(0);

class Basis {
  readonly #sums: Buffer;
  readonly #blockBytes: number;
  readonly #leaving: Int32Array;
  /** Sums are held less that of a block of zeros, which is the part of a CRC that does not roll. */
  readonly #ofZeros: number;
  readonly #weak = new Set<number>();
  readonly #byStrong = new Map<string, number>();
  /** A bit for the top of each weak sum. It answers for almost every position, and fits the CPU's cache. */
  readonly #sieve: Int32Array;
  readonly #shift: number;
  /** Of the block at which `#roll` stopped. */
  readonly #sum = new Int32Array(1);

  constructor({ blockBytes, sums }: Blocks) {
    const count = Math.floor(sums.length / SUM_BYTES);
    this.#sums = sums;
    this.#blockBytes = blockBytes;
    this.#leaving = effectsOf(blockBytes);
    this.#ofZeros = weakSum(Buffer.alloc(blockBytes));
    this.#shift = Math.clz32(Math.min(count * 128, 2 ** 24 - 1));
    this.#sieve = new Int32Array(2 ** (32 - this.#shift - 5));
    for (let block = count - 1; block >= 0; block--) {
      const weak = sums.readInt32LE(block * SUM_BYTES) ^ this.#ofZeros;
      const bit = weak >>> this.#shift;
      this.#sieve[bit >>> 5] = (this.#sieve[bit >>> 5] ?? 0) | (1 << bit);
      this.#weak.add(weak);
      this.#byStrong.set(this.#strongOf(block), block);
    }
  }

  #strongOf(block: number): string {
    return this.#sums.toString('latin1', block * SUM_BYTES + WEAK_BYTES, (block + 1) * SUM_BYTES);
  }

  /** Of several blocks that are alike, `expected` is preferred, since neighbours make one step. */
  blockAt(window: Buffer, at: number, expected: number): number | undefined {
    const strong = strongSum(window.subarray(at, at + this.#blockBytes));
    return strong === this.#strongOf(expected) ? expected : this.#byStrong.get(strong);
  }

  /** The first position after `from`, up to `last`, at which a block starts, or else one past `last`. */
  search(window: Buffer, from: number, last: number): number {
    this.#sum[0] = weakSum(window.subarray(from, from + this.#blockBytes)) ^ this.#ofZeros;
    for (let at = from, misled = 0, trustedFrom = from; (at = this.#roll(window, at, last)) <= last;) {
      if (at < trustedFrom || !this.#weak.has(this.#sum[0])) continue;
      if (this.blockAt(window, at, 0) !== undefined) return at;
      if (++misled % MOST_MISLED === 0) trustedFrom = at + this.#blockBytes;
    }
    return last + 1;
  }

  /** Goes on to the next position that passes the sieve. This is the loop that runs for each new byte. */
  #roll(window: Buffer, from: number, last: number): number {
    const leaving = this.#leaving;
    const sieve = this.#sieve;
    const shift = this.#shift;
    const blockBytes = this.#blockBytes;
    let sum = this.#sum[0] ?? 0;
    let at = from;
    while (at < last) {
      const entering = ENTERING[(sum ^ (window[at + blockBytes] ?? 0)) & 255] ?? 0;
      sum = (sum >>> 8) ^ (leaving[window[at++] ?? 0] ?? 0) ^ entering;
      const bit = (sum >>> shift) | 0;
      if (((sieve[bit >>> 5] ?? 0) & (1 << bit)) === 0) continue;
      this.#sum[0] = sum;
      return at;
    }
    return last + 1;
  }
}

/** The file from `start` to `size`. The bytes of a step last only until the next is drawn. */
export function* deltaOf(read: Read, start: number, size: number, blocks: Blocks): Generator<Step> {
  const { blockBytes } = blocks;
  const basis = new Basis(blocks);
  const buffer = Buffer.allocUnsafe(Math.min(size - start, WINDOW_BYTES + blockBytes));
  let expected = 0;
  for (let position = start; position < size;) {
    const window = read(position, buffer.subarray(0, size - position));
    const last = window.length - blockBytes;
    let at = 0;
    while (at <= last) {
      const block = basis.blockAt(window, at, expected);
      const end = block === undefined ? basis.search(window, at, last) : at + blockBytes;
      yield block === undefined
        ? { type: 'bytes', length: end - at, bytes: window.subarray(at, end) }
        : { type: 'copy', length: blockBytes, offset: block * blockBytes };
      expected = (block ?? expected) + 1;
      at = end;
    }
    if (position + window.length === size && at < window.length) {
      yield { type: 'bytes', length: window.length - at, bytes: window.subarray(at) };
      return;
    }
    position += at;
  }
}
