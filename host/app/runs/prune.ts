import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pruneCheckpoints } from '../../conversation/checkpoint/prune.ts';
import { listRecords } from '../../ledger/listing.ts';
import { claim } from '../../ledger/owner.ts';
import { RUN_KINDS, RUN_STATUSES, type RunRecord } from '../../ledger/record.ts';
import { makeIgnored, stateFolder } from '../../workspace/state-folder.ts';
import { runsFolder, type RunFilter } from '../../ledger/store.ts';
import { deleteWorktree, worktreeOf } from '../../goal/child/worktree.ts';
import { discardOrphanedTerms, discardTerms } from '../../goal/terms.ts';
import { hasWorktree } from '../../goal/child/worktree.ts';

export interface PruneOptions extends Pick<RunFilter, 'kind' | 'status'> {
  /** How many of the newest runs to keep. */
  keep?: number;
  /** Only runs that were last active before this time are removed. */
  before?: number;
  dryRun?: boolean;
  /** Called with each folder that is kept although its run is removed. */
  onKept?: (folder: string) => void;
}

/**
 * A file that moss replaced to restore a seal may be the only copy of an edit by the user, so it is kept.
 * So is a lane's worktree, which outlives the lane only if it holds work that was not merged.
 */
function keepDisplaced(workspace: string, runId: string, { onKept }: PruneOptions): void {
  const dir = join(runsFolder(workspace), runId);
  const worktree = worktreeOf(workspace, runId);
  const folders = ['tampered', 'outputs'].map((name) => ({ name, path: join(dir, name) }));
  if (hasWorktree(worktree)) folders.push({ name: 'worktree', path: worktree });
  const found = folders.filter(({ path }) => existsSync(path));
  if (found.length === 0) return;
  makeIgnored(stateFolder(workspace, 'kept'));
  const kept = stateFolder(workspace, 'kept', runId);
  mkdirSync(kept, { recursive: true });
  for (const { name, path } of found) renameSync(path, join(kept, name));
  onKept?.(kept);
}

function remove(workspace: string, runId: string, options: PruneOptions): boolean {
  const dir = join(runsFolder(workspace), runId);
  // Claiming the run stops a resume from starting in a folder that is half deleted.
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
