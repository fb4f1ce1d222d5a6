import type { Command } from 'commander';
import { listDetached } from '../../../app/runs/live.ts';
import { note, print, printJson, warn } from '../../print.ts';
import { formatRuns } from '../../runs/list.ts';

function list({ json }: { json?: boolean }): void {
  const runs = listDetached({ warn });
  if (json) return printJson({ version: 1, runs });
  if (runs.length === 0) return note('No run is in the background. "moss goal --detach" starts one.');
  print(formatRuns(runs, { Folder: ({ workspace }) => workspace }));
}

export function define(command: Command): void {
  command
    .alias('status')
    .description('Show the background runs of every workspace, and those that ended in the last week.')
    .option('--json', 'print their records, each with its workspace and pid')
    .action(list);
}
