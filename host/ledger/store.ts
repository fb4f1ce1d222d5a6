// Reading the runs that a workspace holds.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, hasCode, MossError, refuse } from '../../shared/error.ts';
import { keepSecretsOf } from '../../shared/secrets.ts';
import { whileDetached } from './detached.ts';
import { entriesOf, type Entry } from './events.ts';
import { abandoned, foldRecord } from './fold.ts';
import { decodeLog, LOG_FILE, LOG_FORMAT, type Log } from './log.ts';
import { ownerOf } from './owner.ts';
import type { RunKind, RunRecord, RunStatus } from './record.ts';
import { stateFolder } from '../workspace/state-folder.ts';

export interface StoredRun {
  id: string;
  dir: string;
  entries: Entry[];
  record: RunRecord;
}

export interface RunFilter {
  status?: RunStatus[];
  kind?: RunKind[];
  /** Milliseconds since the epoch. */
  since?: number;
  limit?: number;
  /** Child runs are left out unless this is set. */
  children?: boolean;
}

export function runsFolder(workspace: string): string {
  return stateFolder(workspace, 'runs');
}

/** Newest first: an id begins with its start time. */
export function runIds(workspace: string): string[] {
  const folder = runsFolder(workspace);
  if (!existsSync(folder)) return [];
  return readdirSync(folder)
    .filter((name) => /^\d{8}-\d{6}-\w+$/.test(name))
    .sort()
    .reverse();
}

/** Differs after any write to the file. Empty if there is none. */
export function stampOf(path: string): string {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : '';
}

/** Throws where the log was changed, or is of a format that this version cannot read. */
export function readLog(dir: string, id: string): Log & { record: RunRecord } {
  const path = join(dir, LOG_FILE);
  const log = decodeLog(readFileSync(path), id);
  const [start] = log.entries;
  if (start?.type === 'run_started' && start.format > LOG_FORMAT) {
    refuse(`Run ${id} has log format ${start.format}, from a newer moss.`, 'Upgrade moss to read it.');
  }
  const record = foldRecord(id, log.entries);
  if (record && log.damagedLine === undefined) return { ...log, record };
  throw new MossError(Exit.unproven, `Line ${log.damagedLine ?? 1} of ${path} is not as moss wrote it.`, {
    next: 'Restore the file from a copy, or delete its folder and do the run again.',
  });
}

export function loadRun(workspace: string, id: string): StoredRun {
  const dir = join(runsFolder(workspace), id);
  let { entries, record } = readLog(dir, id);
  if (record.status === 'running' && !ownerOf(dir)) {
    // The owner may have ended the run since it was read.
    ({ entries, record } = readLog(dir, id));
    if (record.status === 'running') record = whileDetached(record, entries) ?? abandoned(record);
  }
  // An old log may still hold a check's secrets, so they are registered for masking.
  for (const { check, definedBy } of entriesOf(entries, 'round_started')) {
    if (definedBy === 'user') keepSecretsOf(check);
  }
  return { id, dir, entries, record };
}

function matches(record: RunRecord, filter: RunFilter): boolean {
  return (
    (filter.children === true || record.parentId === null) &&
    (filter.status?.includes(record.status) ?? true) &&
    (filter.kind?.includes(record.kind) ?? true) &&
    record.startedAt >= (filter.since ?? 0)
  );
}

type OnUnreadable = (error: MossError) => void;

/** Newest first, read one at a time. A log that cannot be read is reported, and hides no other run. */
export function* selectRuns<Item extends { record: RunRecord }>(
  ids: string[],
  read: (id: string) => Item,
  filter: RunFilter,
  onUnreadable: OnUnreadable = () => {},
): Generator<Item, undefined> {
  let left = filter.limit ?? Infinity;
  for (const id of ids) {
    if (left === 0) return;
    let item: Item;
    try {
      item = read(id);
    } catch (error) {
      if (error instanceof MossError) onUnreadable(error);
      else if (!hasCode(error, 'ENOENT')) throw error;
      continue;
    }
    if (!matches(item.record, filter)) continue;
    left--;
    yield item;
  }
}

export function storedRuns(
  workspace: string,
  filter: RunFilter = {},
  onUnreadable?: OnUnreadable,
): Generator<StoredRun, undefined> {
  return selectRuns(runIds(workspace), (id) => loadRun(workspace, id), filter, onUnreadable);
}

/** `reference` is an id, a part of one that no other shares, or `latest` among the runs that pass `filter`. */
export function findRun(workspace: string, reference = 'latest', filter: RunFilter = {}): StoredRun {
  const wanted = reference.trim().toLowerCase();
  if (wanted === 'latest') {
    // If the newest run is damaged, fail: an older run must not be shown as the latest.
    const latest = storedRuns(workspace, filter, (error) => {
      throw error;
    }).next().value;
    if (latest) return latest;
    refuse(`${workspace} has no such run yet.`, 'moss runs');
  }
  const ids = runIds(workspace).filter((id) => id.startsWith(wanted) || id.endsWith(wanted));
  const [id] = ids;
  if (id !== undefined && ids.length === 1) return loadRun(workspace, id);
  const problem =
    id === undefined ? `No run here is called "${reference}".` : `"${reference}" fits ${ids.length} runs.`;
  refuse(problem, 'moss runs');
}
