// One run, for `moss runs show` and `moss task status`.
import { currentWorkspace } from '../../../shared/paths.ts';
import { formatRunHead } from '../../report/run-head.ts';
import { print, printJson } from '../print.ts';
import { formatRun } from '../../view/run.ts';
import { type RunQuery } from '../../app/runs/list.ts';
import { readRun } from '../../app/runs/read.ts';

export function showRun(
  reference: string | undefined,
  { json }: { json?: boolean },
  filter?: Pick<RunQuery, 'tasksOnly'>,
): void {
  const run = readRun({ ...filter, workspace: currentWorkspace(), id: reference });
  if (json) printJson(run.record);
  else print(`${formatRunHead(run)}\n\n${formatRun(run, false)}`);
}
