// Two large files of one size, such as a model and the same trained anew, mostly differ everywhere. A few samples show
// that, and spare both sides a reading of the whole. Glimpses that agree prove nothing.
import { closeSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { openToRead } from '../hashing.ts';
import { readAt } from '../transfer/reading.ts';

/** A smaller file is read whole in about the same time. */
const LEAST_BYTES = 2 ** 20;
const SAMPLES = 4;
const SAMPLE_BYTES = 1024;

/** 0 for a small file, and for one that cannot be read. */
export function glimpseOf(path: string, size: number): number {
  if (size < LEAST_BYTES) return 0;
  let fd: number | undefined;
  try {
    fd = openToRead(path);
    let sum = 0;
    for (let index = 0.5; index < SAMPLES; index++)
      sum = crc32(readAt(fd, Math.floor((size * index) / SAMPLES), Buffer.alloc(SAMPLE_BYTES)), sum);
    return sum;
  } catch {
    return 0;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
