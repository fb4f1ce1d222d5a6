// Writes one wanted file from the host's steps, and hashes all that goes into it.
import { createHash } from 'node:crypto';
import { closeSync, fstatSync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import { breathe, openToRead } from '../../../shared/hashing.ts';
import type { ManifestEntry } from '../../../shared/manifest.ts';
import { prefixesOf, type Prefix } from '../../../shared/transfer/prefixes.ts';
import type { Basis } from './basis.ts';
import type { EarlyCopies } from './early-copies.ts';
import type { Bodies } from './inflow.ts';

const PIECE_BYTES = 256 * 1024;

/** Of what an earlier upload left. */
export async function prefixesIn(part: string, size: number, signal: AbortSignal): Promise<Prefix[]> {
  let fd: number;
  try {
    fd = openToRead(part);
  } catch {
    return [];
  }
  return prefixesOf(fd, size, signal).finally(() => closeSync(fd));
}

export interface Sources {
  bodies: Bodies;
  basis?: Basis;
  prefixes?: Prefix[];
  /** Gets the same bytes. The caller ends its copy. */
  copies?: EarlyCopies;
}

/** All copies share it: each piece is written before anything is awaited. */
let copying: Buffer | undefined;

/** Gives the SHA-256 of the part. Where the basis has failed, that is not the one wanted. */
export async function assemble(
  part: string,
  entry: ManifestEntry,
  { bodies, basis, prefixes = [], copies }: Sources,
  signal: AbortSignal,
): Promise<string> {
  const { size } = entry;
  const first = size > 0 ? await bodies.nextStep() : undefined;
  const kept = first?.type === 'keep' ? prefixes.find(({ length }) => length === first.length) : undefined;
  const hash = kept?.hash ?? createHash('sha256');
  const fd = openSync(part, kept ? 'a' : 'w', 0o600);
  if (!kept) copies?.begin(entry);
  function write(piece: Buffer): Promise<void> | undefined {
    hash.update(piece);
    writeFileSync(fd, piece);
    copies?.write(piece);
    return breathe(signal);
  }
  try {
    if (kept) {
      // The hash speaks for bytes that were read earlier, so they must still be there.
      if (fstatSync(fd).size < kept.length) hash.update('lost');
      else ftruncateSync(fd, kept.length);
    }
    for (let done = kept?.length ?? 0; done < size;) {
      const step = done === 0 && first ? first : await bodies.nextStep();
      if (step.type === 'keep' || step.length === 0 || (done += step.length) > size)
        throw new Error('The upload holds a step that does not fit its file.');
      for (let left = step.length; step.type === 'bytes' && left > 0;) {
        const piece = await bodies.some(left);
        left -= piece.length;
        await write(piece);
      }
      for (let at = 0; step.type === 'copy' && basis && at < step.length; at += PIECE_BYTES) {
        copying ??= Buffer.allocUnsafe(PIECE_BYTES);
        await write(basis.read(step.offset + at, copying.subarray(0, step.length - at)));
      }
    }
  } finally {
    closeSync(fd);
  }
  return hash.digest('hex');
}
