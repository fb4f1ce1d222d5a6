import type { Command } from 'commander';
import { Exit } from '../../../shared/error.ts';
import { currentWorkspace } from '../../../shared/paths.ts';
import { followTree } from '../../app/runs/follow.ts';
import { findRun, storedRuns } from '../../ledger/store.ts';
import { listDetached, matchDetached } from '../../app/runs/live.ts';
import { oneLine } from '../../view/line.ts';
import { reportGoal } from '../goal-report.ts';
import { note } from '../print.ts';
import { treeView } from '../tree-view.ts';

/** What runs here comes before what runs elsewhere, and both before what has ended. */
function chosen(reference: string | undefined): { workspace: string; runId: string } {
  const here = currentWorkspace();
  if (reference !== undefined) {
    const [only, ...others] = matchDetached(reference);
    return only && others.length === 0 ? only : { workspace: here, runId: findRun(here, reference).id };
  }
  const runningHere = storedRuns(here, {
    status: ['running'],
    limit: 1,
    kind: ['task', 'loop', 'workflow', 'evolve'],
  }).next().value;
  if (runningHere) return { workspace: here, runId: runningHere.id };
  const detached = listDetached();
  return (
    detached.find(({ workspace }) => workspace === here) ??
    detached.find(({ pid }) => pid !== null) ?? { workspace: here, runId: findRun(here).id }
  );
}

async function attach(reference: string | undefined, flags: { json?: boolean }): Promise<void> {
  const { workspace, runId } = chosen(reference);
  const leaving = new AbortController();
  process.once('SIGINT', () => leaving.abort());
  note(`Run ${runId} in ${workspace}: ${oneLine(findRun(workspace, runId).record.goal)}`, 'bold');
  try {
    const { record } = await followTree(workspace, runId, { signal: leaving.signal, listener: treeView() });
    reportGoal(workspace, record, flags);
  } catch (error) {
    if (!leaving.signal.aborted) throw error;
    note(`The run goes on. To stop it: moss daemon stop ${runId}`);
    process.exitCode = Exit.interrupted;
  }
}

export function define(command: Command): void {
  command
    .description('Watch a run, read-only, and exit as it does. Ctrl+C leaves it running.')
    .argument('[id]', "default: this workspace's, or else the newest in the background")
    .option('--json', 'print the run record at the end')
    .action(attach);
}
