// Weighs what the board offers of a file against the file itself.
import { breathe } from '../../../../shared/hashing.ts';
import { SAMPLE_MATCH_BYTES, SAMPLE_STRIDE } from '../../../../shared/transfer/blocks.ts';
import type { Read } from './delta.ts';

const PIECE_BYTES = 256 * 1024;

const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/**
 * Whether any sample of the basis is somewhere in the file. If none is, as with a model that was trained anew,
 * the board need not read the basis at all.
 */
export async function resembles(
  read: Read,
  size: number,
  samples: Buffer[],
  signal: AbortSignal,
): Promise<boolean> {
  const [starts, stretches] = [new Uint8Array(2 ** 18), new Set<string>()];
  const slotAt = (view: DataView, at: number): number =>
    Math.imul(view.getInt32(at) ^ view.getInt32(at + 16, true), 0x9e3779b1) >>> 14;
  for (const sample of samples) {
    for (let at = 0; at + SAMPLE_MATCH_BYTES <= sample.length; at++) {
      starts[slotAt(viewOf(sample), at)] = 1;
      stretches.add(sample.toString('latin1', at, at + SAMPLE_MATCH_BYTES));
    }
  }
  const buffer = Buffer.allocUnsafe(PIECE_BYTES);
  const view = viewOf(buffer);
  for (let position = 0; position < size; position += PIECE_BYTES) {
    const { length } = read(position, buffer.subarray(0, size - position));
    for (let at = 0; at + SAMPLE_MATCH_BYTES <= length; at += SAMPLE_STRIDE) {
      if (starts[slotAt(view, at)] && stretches.has(buffer.toString('latin1', at, at + SAMPLE_MATCH_BYTES)))
        return true;
    }
    await breathe(signal);
  }
  return false;
}
