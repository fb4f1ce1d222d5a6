// A file that changed between two checkpoints need not be the model's work: the user may have saved it
// meanwhile, or the model may have moved it there from a place of which moss has no copy.
import { lstatSync, readdirSync, type Dirent, type Stats } from 'node:fs';
import { join, posix } from 'node:path';
import type { Entry } from '../../ledger/events.ts';
import type { Doubt } from '../../ledger/events/conversation.ts';
import type { Change, Snapshot } from '../../workspace/snapshot.ts';
import { objectsOf } from '../../workspace/stored-snapshots.ts';

/** File times come from a clock that ticks only every few milliseconds, and so run behind. */
const FILE_CLOCK_LAG_MS = 20;
const MOST_UNSAVED = 20_000;
const NOBODYS_WORK = new Set('.git .hg .svn .moss node_modules __pycache__'.split(' '));

/** Milliseconds since the epoch. */
export type Period = [from: number, to: number];

export const isDuring = (periods: Period[], fileTime: number): boolean =>
  periods.some(([from, to]) => fileTime >= from - FILE_CLOCK_LAG_MS && fileTime < to + 1);

/** When this log's tool calls were running. One with no outcome lasts until the run was resumed. */
export function callPeriods(entries: readonly Entry[]): Period[] {
  const periods: Period[] = [];
  const running = new Map<string, Period>();
  for (const entry of entries) {
    // Changes made while a question waits for its answer are the user's.
    if (entry.type === 'tool_started' && entry.name !== 'ask_user') {
      const period: Period = [entry.at, Infinity];
      running.set(entry.callId, period);
      periods.push(period);
    }
    const isBreak = entry.type === 'run_resumed' || entry.type === 'run_ended';
    for (const [callId, period] of running) {
      if (!isBreak && !(entry.type === 'tool_finished' && entry.callId === callId)) continue;
      period[1] = entry.at;
      running.delete(callId);
    }
  }
  return periods;
}

export function statIfThere(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function childrenOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** The files that a snapshot passed over, the shallowest first, as far as listing them is cheap. */
export function unsavedFiles(workspace: string, { files, skipped }: Snapshot): string[] {
  const tops = [...skipped].filter((path) => !NOBODYS_WORK.has(posix.basename(path)));
  const isFolder = (path: string): boolean => statIfThere(join(workspace, path))?.isDirectory() ?? false;
  const folders = tops.filter(isFolder);
  const found = tops.filter((path) => !isFolder(path));
  for (const folder of folders) {
    if (found.length + folders.length > MOST_UNSAVED) break;
    for (const child of childrenOf(join(workspace, folder))) {
      if (NOBODYS_WORK.has(child.name)) continue;
      (child.isDirectory() ? folders : found).push(`${folder}/${child.name}`);
    }
  }
  return found.filter((path) => !files.has(path));
}

/** From a checkpoint that opens the model's work to the one that closes it. */
export interface Stretch {
  startedAt: number;
  /** The opening checkpoint's snapshot. */
  start: string;
  /** `unsavedFiles` at the start. */
  unsaved: string[];
  changes: Map<string, Change>;
  /** When the model's calls and merges were running. */
  periods: Period[];
  /** The files that a file tool newly created. */
  written: Set<string>;
  /** The files that changed while no call ran, and that a file tool then wrote. */
  edited: Set<string>;
}

/** The changed files whose content is not known to be the model's own, and was nowhere in the snapshot. */
export function doubtsAbout(workspace: string, stretch: Stretch): Doubt[] {
  const { startedAt, start, unsaved, changes, periods, written, edited } = stretch;
  const gone = [
    ...unsaved.filter((path) => !statIfThere(join(workspace, path))),
    ...[...changes]
      .filter(([, { before, after }]) => before.kind === 'uncopied' && after.kind === 'absent')
      .map(([path]) => path),
  ];
  const goneByName = new Map(gone.map((path) => [posix.basename(path), path]));
  const isOlder = (time: number): boolean => time > 0 && time < startedAt - FILE_CLOCK_LAG_MS;

  function doubtAbout(path: string, isNew: boolean, stat: Stats): string | undefined {
    const origin = goneByName.get(posix.basename(path)) ?? (isNew ? gone[0] : undefined);
    if (origin !== undefined && !written.has(path))
      return `it may have come from ${origin}, which is gone and has no copy`;
    if (isOlder(stat.mtimeMs) || (isNew && isOlder(stat.birthtimeMs)))
      return 'it is older than the prompt, so it came from somewhere else';
    return isDuring(periods, stat.ctimeMs) && !edited.has(path)
      ? undefined
      : "it changed while none of the model's calls ran";
  }

  const doubts = [...changes].flatMap(([path, { before, after }]) => {
    if (after.kind !== 'file') return [];
    const stat = statIfThere(join(workspace, path));
    const reason = stat && doubtAbout(path, before.kind === 'absent', stat);
    return reason ? { path, reason, object: after.object } : [];
  });
  if (doubts.length === 0) return [];
  const saved = objectsOf(workspace, [start]);
  for (const { before } of changes.values()) if (before.kind === 'file') saved.add(before.object);
  return doubts.filter(({ object }) => !saved.has(object)).map(({ path, reason }) => ({ path, reason }));
}
