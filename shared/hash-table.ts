// The hash cache's file: a line of JSON, a row of 72 bytes for each file, and the SHA-256 of all that.
// The rows are used as they were read, since 100,000 of them as objects would fill a small board's memory.
import { createHash } from 'node:crypto';
import { readFileSync, type Stats } from 'node:fs';
import { isSameEra, type Era } from './file-clock.ts';
import { writeWholeAsync } from './write.ts';

const VERSION = 1;
const HASH_BYTES = 32;
const STAMP_BYTES = 5 * 8;
const ROW_BYTES = STAMP_BYTES + HASH_BYTES;
/** Memory that is not written to costs nothing, and growing often would leave large garbage. */
const SPARE_ROWS = 100_000;
const PAGE_ROWS = 1000;

export type Stamp = Pick<Stats, 'ino' | 'dev' | 'size' | 'mtimeMs' | 'ctimeMs'>;

/** Buffer's own `readDoubleLE` is JavaScript, which is slow until it has been compiled. */
const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);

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
  /** Those that were read from the file, then those that were added. */
  readonly #read: Buffer;
  #added = Buffer.alloc(0);
  readonly #views: { read: DataView; added: DataView };
  #count: number;
  /** An open hash table over the inodes, of row numbers plus one. It is at most half full. */
  #slots = new Int32Array(0);
  /** For each row that was read, whether it has been of use since. */
  readonly #isUsed: Uint8Array;

  constructor(file: string, now: Era) {
    const { era, rows } = rowsIn(file, now) ?? { era: now, rows: Buffer.alloc(0) };
    [this.era, this.#read, this.#count] = [era, rows, rows.length / ROW_BYTES];
    this.#views = { read: viewOf(rows), added: viewOf(this.#added) };
    this.#isUsed = new Uint8Array(this.#count);
    this.#index();
  }

  #bytesOf(row: number): Buffer {
    return row < this.#isUsed.length ? this.#read : this.#added;
  }

  #startOf(row: number): number {
    return (row < this.#isUsed.length ? row : row - this.#isUsed.length) * ROW_BYTES;
  }

  #inodeOf(row: number): number {
    const past = row - this.#isUsed.length;
    return past < 0
      ? this.#views.read.getFloat64(row * ROW_BYTES, true)
      : this.#views.added.getFloat64(past * ROW_BYTES, true);
  }

  /** The slot that has this inode's row, or the free one where it belongs. */
  #slotOf(ino: number): number {
    const mask = this.#slots.length - 1;
    for (let slot = (Math.imul(ino, 0x9e3779b1) >>> 8) & mask; ; slot = (slot + 1) & mask) {
      const row = (this.#slots[slot] ?? 0) - 1;
      if (row < 0 || this.#inodeOf(row) === ino) return slot;
    }
  }

  #index(): void {
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(3 * this.#count + 64)));
    for (let row = 0; row < this.#count; row++) this.#slots[this.#slotOf(this.#inodeOf(row))] = row + 1;
  }

  get({ ino, dev, size, mtimeMs, ctimeMs }: Stamp): string | undefined {
    const row = (this.#slots[this.#slotOf(ino)] ?? 0) - 1;
    if (row < 0) return undefined;
    const view = row < this.#isUsed.length ? this.#views.read : this.#views.added;
    const at = this.#startOf(row);
    if (view.getFloat64(at + 8, true) !== dev || view.getFloat64(at + 16, true) !== size) return undefined;
    if (view.getFloat64(at + 24, true) !== mtimeMs || view.getFloat64(at + 32, true) !== ctimeMs)
      return undefined;
    this.#isUsed[row] = 1;
    return this.#bytesOf(row).toString('hex', at + STAMP_BYTES, at + ROW_BYTES);
  }

  set({ ino, dev, size, mtimeMs, ctimeMs }: Stamp, sha256: string): void {
    const at = this.#startOf(this.#count);
    if (at === this.#added.length) {
      const larger = Buffer.allocUnsafeSlow(2 * at + SPARE_ROWS * ROW_BYTES);
      this.#added.copy(larger);
      this.#added = larger;
      this.#views.added = viewOf(larger);
    }
    [ino, dev, size, mtimeMs, ctimeMs].forEach((value, index) =>
      this.#added.writeDoubleLE(value, at + index * 8),
    );
    this.#added.write(sha256, at + STAMP_BYTES, 'hex');
    this.#slots[this.#slotOf(ino)] = ++this.#count;
    if (2 * this.#count > this.#slots.length) this.#index();
  }

  /** The rows that were of use, and a like number of the others: an app's trees take turns. */
  *#rowsToKeep(): Generator<number> {
    const isLatest = (row: number): boolean => this.#slots[this.#slotOf(this.#inodeOf(row))] === row + 1;
    let spare = PAGE_ROWS;
    for (let row = 0; row < this.#count; row++) {
      if (this.#isUsed[row] === 0 || !isLatest(row)) continue;
      spare++;
      yield row;
    }
    for (let row = 0; row < this.#isUsed.length && spare > 0; row++) {
      if (this.#isUsed[row] !== 0 || !isLatest(row)) continue;
      spare--;
      yield row;
    }
  }

  /** Each piece is to be written before the next is asked for. */
  *#pieces(): Generator<Buffer> {
    const [sum, page] = [createHash('sha256'), Buffer.alloc(PAGE_ROWS * ROW_BYTES)];
    let end = page.write(`${JSON.stringify({ version: VERSION, era: this.era })}\n`);
    for (const row of this.#rowsToKeep()) {
      if (end + ROW_BYTES > page.length) {
        sum.update(page.subarray(0, end));
        yield page.subarray(0, end);
        end = 0;
      }
      end += this.#bytesOf(row).copy(page, end, this.#startOf(row), this.#startOf(row) + ROW_BYTES);
    }
    yield Buffer.concat([page.subarray(0, end), sum.update(page.subarray(0, end)).digest()]);
  }

  write(file: string): Promise<void> {
    return writeWholeAsync(file, this.#pieces());
  }
}
