import type { Command } from 'commander';
import { showRun } from '../../runs/show.ts';

export function define(command: Command): void {
  command
    .description('Show where a task stands, and what to do next.')
    .argument('[id]', 'default: the latest')
    .option('--json', 'print the run record')
    .action((id: string | undefined, flags: { json?: boolean }) => showRun(id, flags, { tasksOnly: true }));
}
