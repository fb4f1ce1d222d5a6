import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  closeSync,
  fdatasyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import type { Entry, LedgerEvent, Listener, LiveEvent } from './events.ts';
import type { RunStart } from './events/run.ts';
import { foldRecord } from './fold.ts';
import { encodeEntry, LOG_FILE, LOG_FORMAT, type Log } from './log.ts';
import { claim, ownerOf } from './owner.ts';
import type { Outcome, RunRecord } from './record.ts';
import { readLog, runsFolder } from './store.ts';

let lastStart = 0;

/** The UTC start time, down to a millisecond that this process uses once, then chance. Sorts by age. */
function newRunId(): string {
  lastStart = Math.max(Date.now(), lastStart + 1);
  const digits = new Date(lastStart).toISOString().replaceAll(/\D/g, '');
  return `${digits.slice(0, 8)}-${digits.slice(8, 14)}-${digits.slice(14)}${randomBytes(2).toString('hex').slice(1)}`;
}

/** An open run: the one writer of its log. Each event is in the file before anyone hears of it. */
export class Run {
  readonly id: string;
  readonly workspace: string;
  /** The run's own folder, for its evidence. */
  readonly dir: string;
  readonly #log: Log;
  readonly #release: () => void;
  readonly #listeners = new Set<Listener>();
  #file: number | undefined;

  private constructor(workspace: string, id: string, listener: Listener | undefined) {
    this.id = id;
    this.workspace = workspace;
    this.dir = join(runsFolder(workspace), id);
    const release = claim(this.dir);
    if (!release) {
      throw new MossError(
        Exit.usage,
        `Run ${id} is still open in process ${ownerOf(this.dir)?.pid ?? 'unknown'}.`,
        {
          next: `moss runs follow ${id}`,
        },
      );
    }
    this.#release = release;
    try {
      this.#log = readLog(this.dir, id);
    } catch (error) {
      release();
      throw error;
    }
    this.#file = openSync(join(this.dir, LOG_FILE), 'a');
    // Drops a last line that a crash tore.
    ftruncateSync(this.#file, this.#log.length);
    if (listener) this.#listeners.add(listener);
  }

  static start(workspace: string, start: RunStart, listener?: Listener): Run {
    const id = newRunId();
    const dir = join(runsFolder(workspace), id);
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    writeFileSync(join(runsFolder(workspace), '.gitignore'), '*\n');
    const entry: Entry = { type: 'run_started', format: LOG_FORMAT, ...start, at: Date.now() };
    // The log appears whole or not at all, so no reader meets a run without a start.
    writeFileSync(join(dir, 'starting'), encodeEntry(entry, id).line);
    renameSync(join(dir, 'starting'), join(dir, LOG_FILE));
    const run = new Run(workspace, id, listener);
    listener?.(entry, id);
    return run;
  }

  /** Opens an ended or abandoned run again. Throws if another process has it. */
  static resume(workspace: string, id: string, listener?: Listener): Run {
    const run = new Run(workspace, id, listener);
    run.append({ type: 'run_resumed' });
    return run;
  }

  get entries(): readonly Entry[] {
    return this.#log.entries;
  }

  get record(): RunRecord {
    const record = foldRecord(this.id, this.entries);
    if (!record) throw new Error(`Run ${this.id} has no start.`);
    return record;
  }

  append(event: LedgerEvent): void {
    if (this.#file === undefined) throw new Error(`Run ${this.id} is closed.`);
    const { line, hash } = encodeEntry({ ...event, at: Date.now() }, this.#log.hash);
    try {
      appendFileSync(this.#file, line);
    } catch (error) {
      // A full disk may have taken half of the line, which would damage the next one.
      ftruncateSync(this.#file, this.#log.length);
      throw error;
    }
    // Read back, so that a live run sees what a resumed one would: JSON only, and no secrets.
    const entry: Entry & { hash?: string } = JSON.parse(line);
    delete entry.hash;
    this.#log.entries.push(entry);
    this.#log.hash = hash;
    this.#log.length += Buffer.byteLength(line);
    this.#tell(entry);
  }

  /** Tells listeners, and stores nothing. */
  announce(event: LiveEvent): void {
    this.#tell(event);
  }

  /** Returns how to stop listening. */
  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  end(outcome: Outcome): RunRecord {
    this.append({ type: 'run_ended', ...outcome });
    this.close();
    return this.record;
  }

  /** Lets go of the run as it stands. Without an end, it reads as interrupted. */
  close(): void {
    if (this.#file === undefined) return;
    fdatasyncSync(this.#file);
    closeSync(this.#file);
    this.#file = undefined;
    this.#release();
  }

  #tell(event: Entry | LiveEvent): void {
    for (const listener of this.#listeners) listener(event, this.id);
  }
}
