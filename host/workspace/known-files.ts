// What each folder of a workspace held when it was last read, so that an unchanged file is not read again, and an
// unchanged folder costs no more than the `lstat` of its files. This is git's index, with git's rule for trusting it.
// shared/hash-cache.ts answers file by file, and not at all on Windows, on a network's disk or after a reboot.
import { readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { MossError } from '../../shared/error.ts';
import { writeWhole } from '../../shared/write.ts';
import { type FileState, Folder } from './file-states.ts';
import { objectsFolder } from './objects.ts';

const FORMAT = 3;
/** File times are coarse, so a file changed this recently could change again and keep the same time. */
const SETTLING_MS = 2000;
const STAMP_LENGTH = 5;

/** The files in one folder, and what `lstat` says of each. */
export interface Listed {
  names: string[];
  stats: Stats[];
}

interface Known extends Pick<Folder, 'object' | 'names'> {
  /** In the order of the names. A stamp that is not to be believed is all NaN, and so fits no file. */
  stamps: Float64Array;
}

/** Stored with the objects, so that it is deleted when they are. */
export const knownFile = (workspace: string): string => join(objectsFolder(workspace), `known-${FORMAT}.bin`);

function fits({ stamps }: Known, index: number, { ino, size, mode, mtimeMs, ctimeMs }: Stats): boolean {
  const at = index * STAMP_LENGTH;
  const isSameFile = stamps[at] === ino && stamps[at + 1] === size && stamps[at + 2] === mode;
  return isSameFile && stamps[at + 3] === mtimeMs && stamps[at + 4] === ctimeMs;
}

function read(file: string): Map<string, Known> {
  try {
    return new Map(deserialize(readFileSync(file)));
  } catch {
    return new Map();
  }
}

/** One pass over a workspace. Folders go by their paths. */
export class KnownFiles {
  readonly #workspace: string;
  readonly #before: Map<string, Known>;
  readonly #now = new Map<string, Known>();
  readonly #settled = Date.now() - SETTLING_MS;
  #hasNews = false;

  constructor(workspace: string) {
    this.#workspace = workspace;
    this.#before = read(knownFile(workspace));
  }

  /** The stored folder, if it has just these files and none of them has changed. */
  whole(path: string, { names, stats }: Listed): Folder | undefined {
    const known = this.#before.get(path);
    if (known?.names !== names.join('/') || !stats.every((one, index) => fits(known, index, one)))
      return undefined;
    const folder = new Folder(this.#workspace, known.object, known);
    if (folder.isLost) return undefined;
    this.#now.set(path, known);
    return folder;
  }

  /** For each of the files, its state if that has not changed. */
  states(path: string, { names, stats }: Listed): (FileState | undefined)[] {
    const known = this.#before.get(path);
    if (!known) return [];
    try {
      const { files } = new Folder(this.#workspace, known.object);
      const places = new Map(known.names.split('/').map((name, index) => [name, index]));
      return names.map((name, index) => {
        const [place, now] = [places.get(name), stats[index]];
        return place !== undefined && now && fits(known, place, now) ? files.get(name) : undefined;
      });
    } catch (error) {
      if (error instanceof MossError) return [];
      throw error;
    }
  }

  /** The stats must be from before the files were read. `doubted` names those that are to be read again in any case. */
  note(path: string, { names, stats }: Listed, { object }: Folder, doubted: Set<string>): void {
    const stamps = new Float64Array(names.length * STAMP_LENGTH).fill(NaN);
    stats.forEach((one, index) => {
      if (one.ctimeMs >= this.#settled || doubted.has(names[index] ?? '')) return;
      stamps.set([one.ino, one.size, one.mode, one.mtimeMs, one.ctimeMs], index * STAMP_LENGTH);
    });
    if (stamps.every(Number.isNaN)) return;
    const known = { object, names: names.join('/'), stamps };
    this.#hasNews ||= !isDeepStrictEqual(known, this.#before.get(path));
    this.#now.set(path, known);
  }

  /** Forgets the folders that this pass did not meet. */
  save(): void {
    if (this.#hasNews) writeWhole(knownFile(this.#workspace), serialize(this.#now));
  }
}
