import { isAbsolute, join, relative, sep } from 'node:path';
import { messageOf, MossError } from '../../../shared/error.ts';
import { entriesOf, lastEntry, type Entry, type EntryOf } from '../../ledger/events.ts';
import type { Doubt } from '../../ledger/events/conversation.ts';
import type { Run } from '../../ledger/run.ts';
import { onlyReads, type Effect } from '../../policy/effect.ts';
import type { Look } from '../../workspace/look.ts';
import { standing } from '../history.ts';
import {
  callPeriods,
  doubtsAbout,
  isDuring,
  statIfThere,
  unsavedFiles,
  type Period,
  type Stretch,
} from './authorship.ts';
import { isSame } from '../../workspace/file-states.ts';
import {
  changesBetween,
  covers,
  takeSnapshot,
  type Change,
  type Snapshot,
} from '../../workspace/snapshot.ts';
import { loadSnapshot, saveSnapshot } from '../../workspace/stored-snapshots.ts';

/** The device `local` is this machine. */
function mayChangeFiles(effect: Effect): boolean {
  return !onlyReads([effect]) && (!('device' in effect) || effect.device === 'local');
}

interface Notes extends Pick<Stretch, 'unsaved' | 'written' | 'edited'> {
  openedAt: number;
  merges: Period[];
}

const noNotes = (): Notes => ({
  openedAt: Date.now(),
  edited: new Set(),
  unsaved: [],
  written: new Set(),
  merges: [],
});

/**
 * Takes a run's checkpoints: one before the first call that could change a file, and one when the model
 * stops. A turn that only reads or talks costs nothing.
 */
export class Checkpoints {
  readonly #run: Run;
  readonly #workspace: string;
  #last: Snapshot | undefined;
  #hasFailed = false;
  /** Facts about the work since the opening checkpoint that the log does not hold. */
  #notes = noNotes();
  #queue: Promise<unknown> = Promise.resolve();
  #changes: Promise<unknown> = Promise.resolve();

  constructor(run: Run, workspace: string) {
    this.#run = run;
    this.#workspace = workspace;
  }

  get #isOpen(): boolean {
    return lastEntry(standing(this.#run.entries), 'checkpoint')?.open ?? false;
  }

  async before(effects: Effect[]): Promise<void> {
    if (!effects.some(mayChangeFiles)) return;
    const written = effects
      .flatMap((effect) => (effect.kind === 'write' ? relative(this.#workspace, effect.path) : []))
      .filter((path) => !isAbsolute(path) && path.split(sep)[0] !== '..')
      .map((path) => path.replaceAll(sep, '/'));
    this.#noteEdits(written);
    // A file that git ignores is saved once a tool names it.
    const unseen = written.filter((path) => !this.#last || !covers(this.#last, path));
    if (!this.#isOpen || (unseen.length > 0 && !this.#hasFailed)) await this.#take(true, written);
    if (effects.some(({ kind }) => kind !== 'write')) return;
    for (const path of written) if (!statIfThere(join(this.#workspace, path))) this.#notes.written.add(path);
  }

  /** Once the model has written over an edit, the file's time no longer shows it. */
  #noteEdits(paths: string[]): void {
    if (paths.length === 0 || !this.#isOpen) return;
    const { merges, edited, openedAt } = this.#notes;
    const periods = [...callPeriods(this.#run.entries), ...merges];
    for (const path of paths) {
      const time = statIfThere(join(this.#workspace, path))?.ctimeMs ?? 0;
      if (time > openedAt && !isDuring(periods, time)) edited.add(path);
    }
  }

  /** Saves the workspace as it is now, in the middle of the conversation's work. Returns its snapshot. */
  async mark(): Promise<string | null> {
    await this.#take(true, []);
    return lastEntry(this.#run.entries, 'checkpoint')?.snapshot ?? null;
  }

  finish(look?: Look): Promise<void> {
    return this.alone(async () => {
      if (this.#isOpen) await this.#take(false, [], look);
    });
  }

  /** Runs file changes one at a time, so that a lane's merge never lands in the middle of a check. */
  alone<T>(work: () => Promise<T>): Promise<T> {
    const working = this.#changes.then(work);
    this.#changes = working.catch(() => {});
    return working;
  }

  /** Counts a change made outside any tool call as the conversation's work, whether or not the model is busy. */
  around<T>(effects: Effect[], change: () => Promise<T>): Promise<T> {
    return this.alone(async () => {
      const wasOpen = this.#isOpen;
      await this.before(effects);
      const startedAt = Date.now();
      return change().finally(() => {
        this.#notes.merges.push([startedAt, Date.now()]);
        return wasOpen ? undefined : this.#take(false, []);
      });
    });
  }

  #take(open: boolean, named: string[], look?: Look): Promise<void> {
    const taking = this.#queue.then(async () => {
      const wasOpen = this.#isOpen;
      const snapshot = await this.#save(named, look);
      if (!wasOpen)
        this.#notes = { ...noNotes(), unsaved: this.#last ? unsavedFiles(this.#workspace, this.#last) : [] };
      const doubts = open ? [] : this.#doubts(snapshot);
      this.#run.append({ type: 'checkpoint', snapshot, open, ...(doubts.length > 0 && { doubts }) });
    });
    this.#queue = taking.catch(() => {});
    return taking;
  }

  #doubts(snapshot: string | null): Doubt[] {
    const all = entriesOf(standing(this.#run.entries), 'checkpoint');
    const stretch = all.slice(all.findLastIndex(({ open }) => !open) + 1);
    const [first] = stretch;
    if (!first?.snapshot) return [];
    try {
      const closing = { type: 'checkpoint', snapshot, open: false, at: Date.now() } as const;
      const changes = changesIn(this.#workspace, [...stretch, closing]);
      if (!changes?.size) return [];
      const { merges, ...notes } = this.#notes;
      return doubtsAbout(this.#workspace, {
        ...notes,
        startedAt: first.at,
        start: first.snapshot,
        changes,
        periods: [...callPeriods(this.#run.entries), ...merges],
      });
    } catch (error) {
      // A rewind reports a damaged checkpoint itself, so the conversation can go on.
      if (error instanceof MossError) return [];
      throw error;
    }
  }

  async #save(named: string[], look: Look | undefined): Promise<string | null> {
    if (this.#hasFailed) return null;
    try {
      const previous = lastEntry(this.#run.entries, 'checkpoint')?.snapshot;
      const earlier = this.#last ?? (previous ? loadSnapshot(this.#workspace, previous) : undefined);
      this.#last = await takeSnapshot(this.#workspace, { earlier, named, look });
      look?.checkpoints.set(this.#workspace, this.#last.files);
      return saveSnapshot(this.#workspace, this.#last);
    } catch (error) {
      this.#hasFailed = true;
      this.#run.append({
        type: 'notice',
        text: `No checkpoints, so no rewind of files: ${messageOf(error)}`,
      });
      return null;
    }
  }
}

/**
 * The files that the conversation changed in part of its log, without the user's edits between turns. Undefined
 * if a checkpoint is missing.
 */
export function changesIn(workspace: string, entries: readonly Entry[]): Map<string, Change> | undefined {
  // A goal's restore is a stretch of work too, from what it replaced to what it placed.
  const checkpoints = entries.flatMap((entry): Omit<EntryOf<'checkpoint'>, 'type' | 'at'>[] => {
    if (entry.type !== 'files_restored') return entry.type === 'checkpoint' ? [entry] : [];
    return [
      { open: true, snapshot: entry.replaced },
      { open: false, snapshot: entry.placed },
    ];
  });
  const changes = new Map<string, Change>();
  for (const [index, { open, snapshot, doubts = [] }] of checkpoints.entries()) {
    for (const { path, reason } of doubts) {
      const change = changes.get(path);
      if (change) change.doubt ??= reason;
    }
    if (!open) continue;
    const next = checkpoints[index + 1]?.snapshot;
    if (!snapshot || !next) return undefined;
    if (snapshot === next) continue;
    for (const [path, step] of changesBetween(
      loadSnapshot(workspace, snapshot),
      loadSnapshot(workspace, next),
    )) {
      const earlier = changes.get(path);
      const wasEdited = earlier && !isSame(earlier.after, step.before);
      const doubt = wasEdited ? 'you changed it between two prompts' : earlier?.doubt;
      changes.set(path, { before: earlier?.before ?? step.before, after: step.after, doubt });
    }
  }
  return new Map([...changes].filter(([, { before, after }]) => !isSame(before, after)));
}
