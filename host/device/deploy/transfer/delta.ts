// Spells a file out as stretches of the board's basis, and the bytes between them. See shared/transfer/blocks.ts.
import type { BasisBlocks__Output as Blocks } from '../../../../shared/generated/moss/board/v1/BasisBlocks.ts';
import {
  rolled,
  strongSum,
  SUM_BYTES,
  viewOf,
  WEAK_BYTES,
  weakSum,
  weightFor,
} from '../../../../shared/transfer/blocks.ts';
import type { Step } from '../../../../shared/transfer/frames.ts';

const WINDOW_BYTES = 2 ** 20;
/** After this many weak sums in a row that misled, a block's worth of the file is passed over. */
const MOST_MISLED = 16;

/** Fills `into` from that position of the file. */
export type Read = (position: number, into: Buffer) => Buffer;

class Basis {
  readonly #sums: Buffer;
  readonly #blockBytes: number;
  readonly #weight: number;
  readonly #weak = new Set<number>();
  readonly #byStrong = new Map<string, number>();
  /** A bit for the top of each weak sum. It answers for almost every position, and fits the CPU's cache. */
  readonly #sieve: Int32Array;
  readonly #shift: number;

  constructor({ blockBytes, sums }: Blocks) {
    const count = Math.floor(sums.length / SUM_BYTES);
    this.#sums = sums;
    this.#blockBytes = blockBytes;
    this.#weight = weightFor(blockBytes);
    this.#shift = Math.clz32(Math.min(count * 128, 2 ** 24 - 1));
    this.#sieve = new Int32Array(2 ** (32 - this.#shift - 5));
    for (let block = count - 1; block >= 0; block--) {
      const weak = sums.readInt32LE(block * SUM_BYTES);
      const bit = weak >>> this.#shift;
      this.#sieve[bit >>> 5] = (this.#sieve[bit >>> 5] ?? 0) | (1 << bit);
      this.#weak.add(weak >> 1);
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

  /** The first position from `from` to `last` at which a block starts, or else one past `last`. */
  search(window: Buffer, from: number, last: number): number {
    const [view, blockBytes, weight] = [viewOf(window), this.#blockBytes, this.#weight];
    const [sieve, shift] = [this.#sieve, this.#shift];
    // A sum rolls four bytes at a time, so four of them take turns.
    const sums = Int32Array.from({ length: 4 }, (_, turn) =>
      from + turn <= last ? weakSum(view, from + turn, blockBytes) : 0,
    );
    for (let at = from, misled = 0, trustedFrom = from; at <= last; at++) {
      const turn = (at - from) & 3;
      const sum = sums[turn] ?? 0;
      const bit = sum >>> shift;
      if ((sieve[bit >>> 5] ?? 0) & (1 << bit) && at >= trustedFrom && this.#weak.has(sum >> 1)) {
        if (this.blockAt(window, at, 0) !== undefined) return at;
        if (++misled % MOST_MISLED === 0) trustedFrom = at + blockBytes;
      }
      if (at + 4 <= last) sums[turn] = rolled(sum, view, at, blockBytes, weight);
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
      const end = block === undefined ? basis.search(window, at + 1, last) : at + blockBytes;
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
