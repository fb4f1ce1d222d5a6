// Who changed a sealed file. moss puts back only what the run's own work did: anything else may be the
// user's edit, or the finished work of another run in the same workspace.
import { dirname } from 'node:path';
import { callPeriods, isDuring, statIfThere, type Period } from '../../conversation/checkpoint/authorship.ts';
import type { Entry } from '../../ledger/events.ts';
import { listRecords } from '../../ledger/listing.ts';
import type { Run } from '../../ledger/run.ts';
import { loadRun } from '../../ledger/store.ts';
import type { Breach } from './inspect.ts';
import type { Seals } from './seal.ts';

/** The acceptance runs the model's code too, and its background jobs live until the next judgement. */
function workPeriods(entries: readonly Entry[]): Period[] {
  const periods = callPeriods(entries);
  let open: Period | undefined;
  for (const entry of entries) {
    const begins =
      (entry.type === 'phase' && entry.phase === 'verifying') ||
      (entry.type === 'tool_started' && entry.name === 'job_start');
    if (begins && !open) periods.push((open = [entry.at, Infinity]));
    const ends =
      ['attempt_judged', 'run_ended', 'run_resumed'].includes(entry.type) ||
      (entry.type === 'phase' && entry.phase === 'improving');
    if (open && ends) {
      open[1] = entry.at;
      open = undefined;
    }
  }
  return periods;
}

/** Uses the change time, which no program can set. For a deleted file it is that of the folder above. */
function changedAt(path: string): number {
  return statIfThere(path)?.ctimeMs ?? changedAt(dirname(path));
}

/** The breaches made while this run and its related runs were idle, or during another run's tool call. */
export function byOutsiders(run: Run, { placedAt }: Seals, breaches: Breach[]): Breach[] {
  if (breaches.length === 0) return [];
  const records = listRecords(run.workspace, { children: true });
  const parents = new Map(records.map(({ runId, parentId }) => [runId, parentId]));
  const rootOf = (id: string): string => {
    const parent = parents.get(id);
    // A parent's id is always older. Checking that also stops a loop in logs that came with a checkout.
    return parent && parent < id ? rootOf(parent) : id;
  };
  const own = workPeriods(run.entries);
  const others: Period[] = [];
  for (const { runId, status, endedAt } of records) {
    if (runId === run.id || (status !== 'running' && (endedAt ?? 0) < placedAt)) continue;
    const { entries } = loadRun(run.workspace, runId);
    if (rootOf(runId) === rootOf(run.id)) own.push(...workPeriods(entries));
    else others.push(...callPeriods(entries));
  }
  return breaches.filter(({ path }) => {
    const time = changedAt(path);
    // A file older than the seals arrived in a folder that was moved, so its time does not show who did it.
    return time > placedAt && (!isDuring(own, time) || isDuring(others, time));
  });
}
