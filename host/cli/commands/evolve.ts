import type { Command } from 'commander';

export const defaultCommand = 'run';

export function define(command: Command): void {
  command.description('Improve this repository item by item, with each commit tested and reviewed.');
}
