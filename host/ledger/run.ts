import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  closeSync,
  fdatasyncSync,
  existsSync,
  readFileSync,
  truncateSync,
  mkdirSync,
  openSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { refuse } from '../../shared/error.ts';
import { writeWhole } from '../../shared/write.ts';
import type { Entry, LedgerEvent, Listener, LiveEvent } from './events.ts';
import type { RunStart } from './events/run.ts';
import { unrecordedFiles } from './files.ts';
import { foldRecord } from './fold.ts';
import { lowerShield, raiseShield } from './git-shield.ts';
import { encodeEntry, LOG_FILE, LOG_FORMAT, type Log } from './log.ts';
import { claim, ownerOf } from './owner.ts';
import type { Outcome, RunRecord } from './record.ts';
import { commitOf } from '../workspace/commit.ts';
import { makeIgnored, refuseLinksIn } from '../workspace/state-folder.ts';
import { readLog, runsFolder, stampOf } from './store.ts';

/** The model's commands and the acceptance run between events of these types. */
const AROUND_COMMANDS = new Set<LedgerEvent['type']>(['tool_started', 'tool_finished', 'phase']);

let lastStart = 0;

/** The UTC start time, unique to the millisecond in this process, and then a random part. Ids sort by age. */
export function newRunId(): string {
  lastStart = Math.max(Date.now(), lastStart + 1);
  const digits = new Date(lastStart).toISOString().replaceAll(/\D/g, '');
  return `${digits.slice(0, 8)}-${digits.slice(8, 14)}-${digits.slice(14)}${randomBytes(2).toString('hex').slice(1)}`;
}

/** The log appears whole or not at all, so no reader meets a run without a start. */
function writeLog(dir: string, text: string): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  makeIgnored(dirname(dir));
  writeWhole(join(dir, LOG_FILE), text);
}

/** An open run: the only writer of its log. Each event is written to the file before listeners get it. */
export class Run {
  readonly id: string;
  readonly workspace: string;
  /** The run's own folder, for its evidence. */
  readonly dir: string;
  readonly #log: Log;
  readonly #path: string;
  readonly #lines: string[];
  readonly #listeners = new Set<Listener>();
  readonly #closers: (() => void)[] = [];
  #release: () => void;
  #stamp: string;
  #isOpen = true;

  private constructor(workspace: string, id: string, listener: Listener | undefined) {
    this.id = id;
    this.workspace = workspace;
    this.dir = join(runsFolder(workspace), id);
    const release = claim(this.dir);
    if (!release) {
      refuse(
        `Run ${id} is still open in process ${ownerOf(this.dir)?.pid ?? 'unknown'}.`,
        `moss runs follow ${id}`,
      );
    }
    this.#release = release;
    try {
      this.#log = readLog(this.dir, id);
    } catch (error) {
      release();
      throw error;
    }
    this.#path = join(this.dir, LOG_FILE);
    // Drops a last line that a crash left half written.
    truncateSync(this.#path, this.#log.length);
    this.#lines = [readFileSync(this.#path, 'utf8')];
    this.#stamp = stampOf(this.#path);
    if (listener) this.#listeners.add(listener);
  }

  static start(
    workspace: string,
    { id = newRunId(), ...start }: RunStart & { id?: string },
    listener?: Listener,
  ): Run {
    // A conversation outlasts many commits, and must not wait for git to begin.
    const isOpenEnded = start.kind === 'chat' || start.kind === 'mcp';
    const commit = 'commit' in start || isOpenEnded ? start.commit : commitOf(workspace);
    const entry: Entry = { type: 'run_started', format: LOG_FORMAT, ...start, commit, at: Date.now() };
    writeLog(join(runsFolder(workspace), id), encodeEntry(entry, id).line);
    const run = new Run(workspace, id, listener);
    listener?.(entry, id);
    return run;
  }

  /** Opens an ended or abandoned run again. Throws if another process has it. */
  static resume(workspace: string, id: string, listener?: Listener): Run {
    refuseLinksIn(join(runsFolder(workspace), id), ['tampered', 'outputs']);
    const run = new Run(workspace, id, listener);
    run.append({ type: 'run_resumed' });
    return run;
  }

  get entries(): readonly Entry[] {
    return this.#log.entries;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  get record(): RunRecord {
    const record = foldRecord(this.id, this.entries);
    if (!record) throw new Error(`Run ${this.id} has no start.`);
    return record;
  }

  append(event: LedgerEvent): void {
    this.mend();
    if (AROUND_COMMANDS.has(event.type)) raiseShield(this.workspace, this.id);
    const { line, hash } = encodeEntry({ ...this.#withFiles(event), at: Date.now() }, this.#log.hash);
    try {
      appendFileSync(this.#path, line);
    } catch (error) {
      // A full disk may have taken half of the line, which would damage the next one.
      truncateSync(this.#path, this.#log.length);
      throw error;
    } finally {
      this.#stamp = stampOf(this.#path);
    }
    this.#lines.push(line);
    // Read back, so that a live run sees what a resumed one would: JSON only, and no secrets.
    const entry: Entry & { hash?: string } = JSON.parse(line);
    delete entry.hash;
    this.#log.entries.push(entry);
    this.#log.hash = hash;
    this.#log.length += Buffer.byteLength(line);
    this.#tell(entry);
  }

  /** A model's shell can reach the log. If anything else wrote or removed it, it is written anew from memory. */
  mend(): void {
    if (!this.#isOpen) throw new Error(`Run ${this.id} is closed.`);
    if (stampOf(this.#path) === this.#stamp) return;
    const text = this.#lines.join('');
    const isIntact = existsSync(this.#path) && readFileSync(this.#path, 'utf8') === text;
    if (!isIntact) {
      writeLog(this.dir, text);
      this.#release = claim(this.dir) ?? this.#release;
    }
    this.#stamp = stampOf(this.#path);
    if (isIntact) return;
    const reason = "The run's log was changed or removed by another program, and was written again.";
    this.append({ type: 'gate', gate: 'ledger', kind: 'tampered', reason });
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

  /** Called once, when nothing more can be added to the log. */
  onClose(closer: () => void): void {
    this.#closers.push(closer);
  }

  end(outcome: Outcome): RunRecord {
    this.append({ type: 'run_ended', ...outcome });
    this.close();
    return this.record;
  }

  /** Releases the run. If it has not ended, it is then shown as interrupted. */
  close(): void {
    if (!this.#isOpen) return;
    this.mend();
    this.#isOpen = false;
    const file = openSync(this.#path, 'a');
    fdatasyncSync(file);
    closeSync(file);
    this.#release();
    lowerShield(this.workspace, this.id);
    for (const closer of this.#closers) closer();
  }

  #withFiles(event: LedgerEvent): LedgerEvent {
    if (event.type !== 'run_ended') return event;
    const files = unrecordedFiles(this.dir, this.entries);
    return { ...event, files: files.length > 0 ? files : undefined };
  }

  #tell(event: Entry | LiveEvent): void {
    for (const listener of this.#listeners) listener(event, this.id);
  }
}
