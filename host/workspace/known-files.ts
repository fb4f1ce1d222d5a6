// Which stored object each file of a workspace had when it was last read, so that an unchanged file is not read again.
import { readFileSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { writeWhole } from '../../shared/write.ts';
import { objectsFolder } from './objects.ts';

const FORMAT = 2;
/** File times are coarse, so a file changed this recently could change again and keep the same time. */
const SETTLING_MS = 2000;
const HASH_LENGTH = 40;

interface Known extends Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'> {
  object: string;
}

/** By inode. */
type Table = Map<number, Known>;

/** Stored with the objects, so that it is deleted when they are. */
export const knownFile = (workspace: string): string => join(objectsFolder(workspace), `known-${FORMAT}.bin`);

/** Tells this state of the stored table from every other. */
function versionOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return `${file} ${stats?.ino} ${stats?.ctimeMs}`;
}

/** Four numbers for each file, and their hashes end to end. */
type Stored = [numbers: Float64Array, hashes: string];

function read(file: string): Table {
  const table: Table = new Map();
  try {
    const [numbers, hashes]: Stored = deserialize(readFileSync(file));
    for (let index = 0; index < numbers.length / 4; index++) {
      const at = (field: number): number => numbers[index * 4 + field] ?? NaN;
      const object = hashes.slice(index * HASH_LENGTH, (index + 1) * HASH_LENGTH);
      table.set(at(0), { ino: at(0), size: at(1), mtimeMs: at(2), ctimeMs: at(3), object });
    }
  } catch {
    table.clear();
  }
  return table;
}

/** The table that this process read or wrote last. A goal takes several snapshots. */
let latest: { version: string; table: Table } | undefined;

/** One pass over a workspace. */
export class KnownFiles {
  readonly #file: string;
  readonly #before: Table;
  readonly #now: Table = new Map();
  readonly #settled = Date.now() - SETTLING_MS;
  #hasNews = false;

  constructor(workspace: string) {
    this.#file = knownFile(workspace);
    const version = versionOf(this.#file);
    if (latest?.version !== version) latest = { version, table: read(this.#file) };
    this.#before = latest.table;
  }

  objectOf(stats: Stats): string | undefined {
    return this.#find(stats)?.object;
  }

  note(stats: Stats, object: string): void {
    const { ino, size, mtimeMs, ctimeMs } = stats;
    if (ctimeMs >= this.#settled) return;
    const known = this.#find(stats);
    this.#hasNews ||= !known;
    this.#now.set(ino, known ?? { ino, size, mtimeMs, ctimeMs, object });
  }

  /** Forgets the files that were not noted. */
  save(): void {
    if (!this.#hasNews && this.#now.size === this.#before.size) return;
    const all = [...this.#now.values()];
    const numbers = new Float64Array(all.length * 4);
    all.forEach(({ ino, size, mtimeMs, ctimeMs }, index) =>
      numbers.set([ino, size, mtimeMs, ctimeMs], index * 4),
    );
    writeWhole(this.#file, serialize([numbers, all.map(({ object }) => object).join('')] satisfies Stored));
    latest = { version: versionOf(this.#file), table: this.#now };
  }

  #find({ ino, size, mtimeMs, ctimeMs }: Stats): Known | undefined {
    const known = this.#before.get(ino);
    return known?.size === size && known.mtimeMs === mtimeMs && known.ctimeMs === ctimeMs ? known : undefined;
  }
}
