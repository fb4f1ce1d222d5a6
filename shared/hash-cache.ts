// Hashes a file again only when its size, inode, mtime or ctime says that it may have changed.
// A wrong hash would be a false PASS, so a hash is remembered only if any later change must give a new ctime.
import { closeSync, fstatSync, mkdirSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileSystemTime, inodesBeingWritten, isSameEra, presentEra, stampsEachChange } from './file-clock.ts';
import { HashTable, type Stamp } from './hash-table.ts';
import { hashFile, openToRead } from './hashing.ts';

/** Reading this much again is quicker than making sure that it may be remembered. */
const LITTLE = { files: 32, bytes: 2 ** 21 };
/** A file of this size is worth a wait for the clock's next tick. */
const LARGE_BYTES = 2 ** 23;
/** The longest tick of a kernel's clock. */
const TICK_MS = 10;
const HOUR_MS = 3_600_000;

/**
 * A board without a battery starts in the past. A change cannot repeat a ctime that is far ahead of the clock, so
 * such a file is remembered too, under a stamp that no longer fits once the clock draws near.
 */
function stampOf(stats: Stats): Stamp {
  if (stats.ctimeMs < Date.now() + HOUR_MS) return stats;
  const { ino, dev, size, mtimeMs, ctimeMs } = stats;
  return { ino, dev, size, mtimeMs, ctimeMs: -ctimeMs };
}

/** What has a ctime before `timeMs`, and is not being written, gets a later ctime with its next change. */
interface Survey {
  timeMs: number;
  written: Set<number>;
}

/** For one pass over some files: make it, ask it, and save it. Any trouble with its own file only costs time. */
export class HashCache {
  readonly #file: string;
  readonly #table: HashTable | undefined;
  readonly #stampingDevices = new Map<number, boolean>();
  /** What was read before there was reason for a survey. */
  #early: { path: string; size: number }[] = [];
  #survey: Promise<Survey | undefined> | undefined;
  #hasLearnt = false;

  /** Whoever can write `file` decides what the hashes are, so keep it away from the files that it describes. */
  constructor(file: string) {
    this.#file = file;
    try {
      this.#table = new HashTable(file, presentEra());
    } catch {
      // With no way to tell a reboot, nothing is remembered.
    }
  }

  /** The SHA-256 of the file with these stats, if no reading is needed to tell. */
  known(stats: Stats): string | undefined {
    return this.#table?.get(stampOf(stats));
  }

  /** As `hashFile`. The stats must have been taken in this pass. */
  async hash(path: string, stats: Stats, signal?: AbortSignal): Promise<{ sha256: string; size: number }> {
    const [sha256, { size }] = [this.known(stats), stats];
    if (sha256 !== undefined) return { sha256, size };
    if (!this.#canRemember(path, stats)) return hashFile(path, signal);
    if (!this.#survey) {
      const bytes = this.#early.reduce((sum, it) => sum + it.size, size);
      if (this.#early.length < LITTLE.files && bytes < LITTLE.bytes) {
        this.#early.push({ path, size });
        return hashFile(path, signal);
      }
    }
    const isTooNew = size >= LARGE_BYTES && stats.ctimeMs >= ((await this.#survey)?.timeMs ?? 0);
    if (!this.#survey || isTooNew) this.#survey = this.#takeSurvey(stats.ctimeMs);
    return this.#learn(path, signal);
  }

  /** Call it after writing files, so that their hashes may be remembered too. */
  noteWrites(): void {
    this.#survey = undefined;
  }

  async save(): Promise<void> {
    if (this.#survey) for (const { path } of this.#early.splice(0)) await this.#learn(path).catch(() => {});
    try {
      if (this.#hasLearnt && this.#table && isSameEra(this.#table.era, presentEra()))
        await this.#table.write(this.#file);
      this.#hasLearnt = false;
    } catch {
      // The disk may be full, or the folder read-only.
    }
  }

  #canRemember(path: string, stats: Stats): boolean {
    // Where times are as coarse as this, a clock that is set back soon repeats one.
    if (!this.#table || !stats.isFile() || stats.ctimeMs % TICK_MS === 0 || !Number.isSafeInteger(stats.ino))
      return false;
    if (!this.#stampingDevices.has(stats.dev)) {
      try {
        mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
        this.#stampingDevices.set(stats.dev, stampsEachChange(path, dirname(this.#file)));
      } catch {
        this.#stampingDevices.set(stats.dev, false);
      }
    }
    return this.#stampingDevices.get(stats.dev) === true;
  }

  async #takeSurvey(changedMs: number): Promise<Survey | undefined> {
    const probe = `${this.#file}.${process.pid}.clock`;
    try {
      let timeMs = fileSystemTime(probe);
      if (Math.abs(timeMs - changedMs) <= TICK_MS && timeMs <= changedMs) {
        await setTimeout(TICK_MS + 1);
        timeMs = fileSystemTime(probe);
      }
      return { timeMs, written: await inodesBeingWritten() };
    } catch {
      return undefined;
    }
  }

  /** The stamp is that of the open file before the read. After an edit during the read, it never fits again. */
  async #learn(path: string, signal?: AbortSignal): Promise<{ sha256: string; size: number }> {
    const survey = await this.#survey;
    const fd = openToRead(path);
    try {
      const stats = fstatSync(fd);
      const stamp = stampOf(stats);
      const hashed = await hashFile(fd, signal);
      // This is git's rule for racily clean files: a second change within the same tick would keep the ctime.
      const isSettled = survey && stamp.ctimeMs < survey.timeMs && !survey.written.has(stats.ino);
      if (isSettled && hashed.size === stats.size && this.#canRemember(path, stats)) {
        this.#table?.set(stamp, hashed.sha256);
        this.#hasLearnt = true;
      }
      return hashed;
    } finally {
      closeSync(fd);
    }
  }
}
