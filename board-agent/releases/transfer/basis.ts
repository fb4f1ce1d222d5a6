// A basis is a file on the board that a wanted one is likely to have much in common with. It is described as it is
// found, so it need not be what it once was.
import { closeSync, fstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { BasisBlocks } from '../../../shared/generated/moss/board/v1/BasisBlocks.ts';
import { breathe, openToRead } from '../../../shared/hashing.ts';
import type { ManifestEntry } from '../../../shared/manifest.ts';
import {
  blockBytesFor,
  SAMPLE_BYTES,
  strongSum,
  SUM_BYTES,
  weakSum,
} from '../../../shared/transfer/blocks.ts';
import { entriesIn, listsLargeFile } from '../../../shared/transfer/pages.ts';
import { readAt } from '../../../shared/transfer/reading.ts';
import { look } from '../tree.ts';

/** A smaller file travels in about the time that it takes to ask for its basis. */
export const LEAST_BASIS_BYTES = 128 * 1024;
/** From here a basis is sampled, so that a wrong guess costs little. */
const SAMPLED_BYTES = 2 ** 20;
const MOST_SAMPLES = 16;
/** So many of the largest earlier files are considered for one with a new name. */
const MOST_GUESSES = 200;
const PIECE_BYTES = 256 * 1024;

export interface Earlier {
  /** Of the last upload's manifest. */
  pages: () => Buffer[];
  /** Where the last upload was laid out. */
  tree: string;
  /** Where the store would have this content. */
  pathOf: (entry: ManifestEntry) => string;
}

/** Gives the basis for a file of `entries`: the one that had its path, or else one that it may have been renamed or copied from. */
export function basisFinder(
  { pages, tree, pathOf }: Earlier,
  entries: ManifestEntry[],
): (entry: ManifestEntry) => string | undefined {
  const isLarge = ({ size }: { size: number }): boolean => size >= LEAST_BASIS_BYTES;
  const large = pages()
    .filter(listsLargeFile)
    .flatMap((page) => entriesIn(page).filter(isLarge));
  const byPath = new Map(large.map((old) => [old.path, old]));
  const staying = new Set(entries.filter(isLarge).map(({ path }) => path));
  const guesses = large
    .filter(({ size }) => size >= SAMPLED_BYTES)
    .toSorted((a, b) => b.size - a.size)
    .slice(0, MOST_GUESSES);

  function guessFor({ path, size }: ManifestEntry): ManifestEntry | undefined {
    const gap = (old: ManifestEntry): number => Math.abs(Math.log2(old.size / size));
    const distance = (old: ManifestEntry): number =>
      gap(old) + (staying.has(old.path) ? 0.1 : 0) + (basename(old.path) === basename(path) ? 0 : 0.1);
    return guesses.filter((old) => gap(old) <= 1).toSorted((a, b) => distance(a) - distance(b))[0];
  }

  return (entry) => {
    const old = byPath.get(entry.path) ?? guessFor(entry);
    const places = [...(old ? [pathOf(old), join(tree, old.path)] : []), join(tree, entry.path)];
    return places.find((place) => {
      const stats = look(place);
      return stats?.isFile() && isLarge(stats);
    });
  };
}

/** Nothing if the basis cannot be read. */
export function samplesOf(path: string): Buffer[] | undefined {
  let fd: number | undefined;
  try {
    const { size } = fstatSync((fd = openToRead(path)));
    const count = size < SAMPLED_BYTES ? 0 : Math.min(MOST_SAMPLES, Math.floor((8 * size) / SAMPLED_BYTES));
    const samples: Buffer[] = [];
    for (let index = 0.5; index < count; index++)
      samples.push(readAt(fd, Math.floor((size * index) / count), Buffer.alloc(SAMPLE_BYTES)));
    return samples;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Held open from its description to its last use, so that it may be pruned or replaced meanwhile. */
export class Basis {
  readonly #path: string;
  #fd: number | undefined;
  #isClosed = false;

  constructor(path: string) {
    this.#path = path;
  }

  get wasDescribed(): boolean {
    return this.#fd !== undefined;
  }

  /** Short where the basis is, or cannot be read. */
  read(position: number, into: Buffer): Buffer {
    try {
      if (this.#fd !== undefined) return readAt(this.#fd, position, into);
    } catch {
      // A worn card fails some reads. What they were for is sent instead.
    }
    return into.subarray(0, 0);
  }

  async describe(signal: AbortSignal): Promise<BasisBlocks> {
    if (this.#isClosed) return {};
    let size: number;
    try {
      size = fstatSync((this.#fd ??= openToRead(this.#path))).size;
    } catch {
      return {};
    }
    const blockBytes = blockBytesFor(size);
    const sums = Buffer.allocUnsafe(Math.floor(size / blockBytes) * SUM_BYTES);
    const buffer = Buffer.allocUnsafe(Math.ceil(PIECE_BYTES / blockBytes) * blockBytes);
    let filled = 0;
    for (let position = 0, length = buffer.length; length === buffer.length; position += length) {
      ({ length } = this.read(position, buffer.subarray(0, size - position)));
      for (let at = 0; at + blockBytes <= length; at += blockBytes) {
        const block = buffer.subarray(at, at + blockBytes);
        filled = sums.writeInt32LE(weakSum(block), filled);
        filled += sums.write(strongSum(block), filled, 'latin1');
      }
      await breathe(signal);
    }
    return { blockBytes, sums: sums.subarray(0, filled) };
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    [this.#fd, this.#isClosed] = [undefined, true];
  }
}
