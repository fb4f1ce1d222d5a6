import type { Command } from 'commander';
import { showRun } from '../../runs/show.ts';

export function define(command: Command): void {
  command
    .description("Show a run's verdict and its grounds.")
    .argument('[id]', 'an id, its start or end, or "latest" (the default)')
    .option('--json', 'print the run record')
    .action((id: string | undefined, flags: { json?: boolean }) => showRun(id, flags));
}
