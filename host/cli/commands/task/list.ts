import type { Command } from 'commander';
import { addRunFilterFlags, type RunFilterFlags } from '../../runs/filter-flags.ts';
import { printRuns } from '../../runs/list.ts';

export function define(command: Command): void {
  addRunFilterFlags(command)
    .description('List tasks, newest first: every run but the conversations.')
    .option('--json', 'print their records')
    .action((flags: RunFilterFlags & { json?: boolean }) => printRuns({ ...flags, tasksOnly: true }));
}
