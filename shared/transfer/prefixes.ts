// How a deploy or a copy goes on in mid-file. The receiver names ever longer starts of the part that it has, and the
// sender finds the longest that is right. Both then hash on from there.
import { createHash, type Hash } from 'node:crypto';
import type { PrefixMark__Output as Mark } from '../generated/moss/board/v1/PrefixMark.ts';
import { breathe } from '../hashing.ts';
import { readAt } from './reading.ts';

const PIECE_BYTES = 256 * 1024;
/** A power cut may have spoilt the end of a part. It then loses one of so many stretches more than it must. */
const MOST_MARKS = 64;

/** The hash of a file's first `length` bytes, ready to go on from there. */
export interface Prefix {
  length: number;
  hash: Hash;
}

export const emptyPrefix = (): Prefix => ({ length: 0, hash: createHash('sha256') });

/** All share it: each piece is hashed before anything is awaited. */
let buffer: Buffer | undefined;

/** The file's first `end` bytes, or all if it has fewer. `known` need not be read again, and stays as it is. */
export async function prefixOf(
  fd: number,
  end: number,
  signal: AbortSignal,
  known = emptyPrefix(),
): Promise<Prefix> {
  const prefix = { length: known.length, hash: known.hash.copy() };
  while (prefix.length < end) {
    buffer ??= Buffer.allocUnsafe(PIECE_BYTES);
    const piece = readAt(fd, prefix.length, buffer.subarray(0, end - prefix.length));
    if (piece.length === 0) break;
    prefix.hash.update(piece);
    prefix.length += piece.length;
    await breathe(signal);
  }
  return prefix;
}

/** Of a part of `size` bytes, as far as that can be read. */
export async function prefixesOf(fd: number, size: number, signal: AbortSignal): Promise<Prefix[]> {
  const prefixes: Prefix[] = [];
  const stretch = Math.ceil(size / MOST_MARKS / PIECE_BYTES) * PIECE_BYTES;
  for (let start = 0; start < size; start += stretch) {
    const end = Math.min(size, start + stretch);
    const prefix = await prefixOf(fd, end, signal, prefixes.at(-1)).catch(() => signal.throwIfAborted());
    if (prefix?.length !== end) break;
    prefixes.push(prefix);
  }
  return prefixes;
}

export const markOf = ({ length, hash }: Prefix): Mark => ({ length, sha256: hash.copy().digest() });

/** The longest start of the sender's file that the marks name. */
export async function soundPrefix(fd: number, marks: Mark[], signal: AbortSignal): Promise<Prefix> {
  let sound = emptyPrefix();
  for (const { length, sha256 } of marks) {
    const prefix = await prefixOf(fd, length, signal, sound);
    if (prefix.length !== length || !markOf(prefix).sha256.equals(sha256)) break;
    sound = prefix;
  }
  return sound;
}
