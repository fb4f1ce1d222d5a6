import type { Command } from 'commander';
import { Exit } from '../../../shared/error.ts';
import { currentWorkspace } from '../../../shared/paths.ts';
import { attachToRun } from '../../app/runs/live.ts';
import { oneLine } from '../../view/line.ts';
import { reportGoal } from '../goals/report.ts';
import { note } from '../print.ts';
import { treeView } from '../runs/tree-view.ts';

async function attach(reference: string | undefined, flags: { json?: boolean }): Promise<void> {
  const leaving = new AbortController();
  process.once('SIGINT', () => leaving.abort());
  const { workspace, record, hasLeft } = await attachToRun(
    { workspace: currentWorkspace(), id: reference },
    {
      signal: leaving.signal,
      listener: treeView(),
      onFound: (folder, { runId, goal }) => note(`Run ${runId} in ${folder}: ${oneLine(goal)}`, 'bold'),
    },
  );
  if (!hasLeft) return reportGoal(workspace, record, flags);
  note(`The run goes on. To stop it: moss daemon stop ${record.runId}`);
  process.exitCode = Exit.interrupted;
}

export function define(command: Command): void {
  command
    .description('Watch a run, read-only, and exit as it does. Ctrl+C leaves it running.')
    .argument('[id]', "default: this workspace's, or else the newest in the background")
    .option('--json', 'print the run record at the end')
    .action(attach);
}
