import type { Command } from 'commander';
import { addRunFilterFlags, type RunFilterFlags } from '../../runs/filter-flags.ts';
import { printRuns } from '../../runs/list.ts';

export function define(command: Command): void {
  addRunFilterFlags(command)
    .description('List runs, newest first.')
    .argument('[id]', 'show this run instead')
    .option('--children', 'include child runs')
    .option('--json', 'print the records of all runs that match')
    .action(async (id: string | undefined, flags: RunFilterFlags & { json?: boolean }) => {
      if (id === undefined) printRuns(flags);
      else (await import('../../runs/show.ts')).showRun(id, flags);
    });
}
