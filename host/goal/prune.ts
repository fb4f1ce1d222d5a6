import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pruneCheckpoints } from '../conversation/checkpoint/prune.ts';
import { listRecords } from '../ledger/listing.ts';
import { claim } from '../ledger/owner.ts';
import { RUN_KINDS, RUN_STATUSES, type RunRecord } from '../ledger/record.ts';
import { makeIgnored, stateFolder } from '../ledger/state-folder.ts';
import { runsFolder, type RunFilter } from '../ledger/store.ts';
import { deleteWorktree, worktreeOf } from './child/worktree.ts';
import { discardOrphanedTerms, discardTerms } from './terms.ts';

export interface PruneOptions extends Pick<RunFilter, 'kind' | 'status'> {
  /** The newest this many stay. */
  keep?: number;
  /** Only runs that last did anything before this time go. */
  before?: number;
  dryRun?: boolean;
  /** Told of each folder that outlives its run. */
  onKept?: (folder: string) => void;
}

/** What a seal displaced may be the only copy of an edit that the user made while the model's command ran. */
function keepDisplaced(workspace: string, runId: string, { onKept }: PruneOptions): void {
  const dir = join(runsFolder(workspace), runId);
  const names = ['tampered', 'outputs'].filter((name) => existsSync(join(dir, name)));
  if (names.length === 0) return;
  makeIgnored(stateFolder(workspace, 'kept'));
  const kept = stateFolder(workspace, 'kept', runId);
  mkdirSync(kept, { recursive: true });
  for (const name of names) renameSync(join(dir, name), join(kept, name));
  onKept?.(kept);
}

function remove(workspace: string, runId: string, options: PruneOptions): boolean {
  const dir = join(runsFolder(workspace), runId);
  // Holding the run keeps a resume from starting in a folder that is half gone.
  if (!claim(dir)) return false;
  keepDisplaced(workspace, runId, options);
  rmSync(dir, { recursive: true, force: true });
  discardTerms(runId);
  deleteWorktree(worktreeOf(workspace, runId));
  return true;
}

/** Conversations and interrupted runs stay unless their kind or status is named. Child runs go with their parent. */
export function pruneRuns(workspace: string, options: PruneOptions): RunRecord[] {
  const { keep = 0, before = Infinity } = options;
  const kind = options.kind ?? RUN_KINDS.filter((one) => one !== 'chat');
  const status = (options.status ?? RUN_STATUSES.filter((one) => one !== 'interrupted')).filter(
    (one) => one !== 'running',
  );
  const chosen = listRecords(workspace, { kind, status })
    .slice(keep)
    .filter(({ startedAt, endedAt }) => (endedAt ?? startedAt) < before);
  if (options.dryRun) return chosen;
  discardOrphanedTerms(0);
  if (chosen.length === 0) return chosen;

  const oldestFirst = listRecords(workspace, { children: true }).reverse();
  const removed = chosen.filter(({ runId }) => remove(workspace, runId, options));
  const gone = new Set(removed.map(({ runId }) => runId));
  for (const { runId, parentId } of oldestFirst) {
    if (parentId !== null && gone.has(parentId) && remove(workspace, runId, options)) gone.add(runId);
  }
  pruneCheckpoints(workspace);
  return removed;
}
