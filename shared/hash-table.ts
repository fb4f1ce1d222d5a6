// The hash cache's file: a line of JSON, a row of 72 bytes for each file, and the SHA-256 of all that.
// The rows are used as they were read, since 100,000 of them as objects would fill a small board's memory.
import { createHash } from 'node:crypto';
import { readFileSync, type Stats } from 'node:fs';
import { isSameEra, type Era } from './file-clock.ts';
import { writeWhole } from './write.ts';

const VERSION = 1;
const HASH_BYTES = 32;
const STAMP_BYTES = 5 * 8;
const ROW_BYTES = STAMP_BYTES + HASH_BYTES;

export type Stamp = Pick<Stats, 'ino' | 'dev' | 'size' | 'mtimeMs' | 'ctimeMs'>;

const sumOf = (bytes: Buffer): Buffer => createHash('sha256').update(bytes).digest();

/** Nothing if the file is missing, damaged, of another version or from another era. */
function rowsIn(file: string, now: Era): { era: Era; rows: Buffer } | undefined {
  try {
    const all = readFileSync(file);
    const body = all.subarray(0, -HASH_BYTES);
    if (!sumOf(body).equals(all.subarray(-HASH_BYTES))) return undefined;
    const start = body.indexOf('\n') + 1;
    const { version, era }: { version: number; era: Era } = JSON.parse(body.toString('utf8', 0, start));
    const rows = body.subarray(start);
    return version === VERSION && rows.length % ROW_BYTES === 0 && isSameEra(era, now)
      ? { era, rows }
      : undefined;
  } catch {
    return undefined;
  }
}

export class HashTable {
  readonly era: Era;
  #rows: Buffer;
  #end: number;
  /** Where each inode's row starts. */
  readonly #places = new Map<number, number>();
  /** For each row that was read from the file, whether it has been of use since. */
  readonly #isUsed: Uint8Array;

  constructor(file: string, now: Era) {
    const { era, rows } = rowsIn(file, now) ?? { era: now, rows: Buffer.alloc(0) };
    [this.era, this.#rows, this.#end] = [era, rows, rows.length];
    this.#isUsed = new Uint8Array(rows.length / ROW_BYTES);
    for (let at = 0; at < rows.length; at += ROW_BYTES) this.#places.set(rows.readDoubleLE(at), at);
  }

  get({ ino, dev, size, mtimeMs, ctimeMs }: Stamp): string | undefined {
    const [rows, at] = [this.#rows, this.#places.get(ino)];
    if (at === undefined || rows.readDoubleLE(at + 8) !== dev || rows.readDoubleLE(at + 16) !== size)
      return undefined;
    if (rows.readDoubleLE(at + 24) !== mtimeMs || rows.readDoubleLE(at + 32) !== ctimeMs) return undefined;
    this.#isUsed[at / ROW_BYTES] = 1;
    return rows.toString('hex', at + STAMP_BYTES, at + ROW_BYTES);
  }

  set({ ino, dev, size, mtimeMs, ctimeMs }: Stamp, sha256: string): void {
    const at = this.#end;
    if (at === this.#rows.length)
      this.#rows = Buffer.concat([this.#rows], at + ROW_BYTES * (256 + Math.floor(at / ROW_BYTES / 2)));
    [ino, dev, size, mtimeMs, ctimeMs].forEach((value, index) =>
      this.#rows.writeDoubleLE(value, at + index * 8),
    );
    this.#rows.write(sha256, at + STAMP_BYTES, 'hex');
    this.#places.set(ino, at);
    this.#end += ROW_BYTES;
  }

  /** Writes the rows that were of use. Of the others it keeps a like number: an app's trees take turns. */
  write(file: string): void {
    const isUsed = (at: number): boolean => this.#isUsed[at / ROW_BYTES] !== 0;
    const all = [...this.#places.values()];
    const used = all.filter(isUsed);
    const kept = used.concat(all.filter((at) => !isUsed(at)).slice(0, used.length + 1000));
    const head = `${JSON.stringify({ version: VERSION, era: this.era })}\n`;
    const bytes = Buffer.allocUnsafe(head.length + kept.length * ROW_BYTES + HASH_BYTES);
    let end = bytes.write(head);
    for (const at of kept) end += this.#rows.copy(bytes, end, at, at + ROW_BYTES);
    sumOf(bytes.subarray(0, end)).copy(bytes, end);
    writeWhole(file, bytes);
  }
}
