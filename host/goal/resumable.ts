import { detachmentOf } from '../ledger/detached.ts';
import { findRun, storedRuns, type RunFilter, type StoredRun } from '../ledger/store.ts';

export const GOAL_RUNS: RunFilter = { kind: ['task', 'loop', 'workflow', 'check', 'ship'] };

/** A child run can be resumed only through the top-level run that the user started. */
function rootOf(workspace: string, run: StoredRun): StoredRun {
  const { parentId } = run.record;
  return parentId === null ? run : rootOf(workspace, findRun(workspace, parentId));
}

/** With no reference: the latest goal, unless that one is complete and an earlier one was interrupted or detached. */
export function findResumable(workspace: string, reference?: string): StoredRun {
  const found = rootOf(workspace, findRun(workspace, reference, GOAL_RUNS));
  if (reference !== undefined || found.record.status !== 'completed') return found;
  for (const run of storedRuns(workspace, GOAL_RUNS)) {
    if (run.record.status === 'interrupted' || detachmentOf(run.entries)) return run;
  }
  return found;
}
