import type { Command } from 'commander';

export const defaultCommand = 'list';

export function define(command: Command): void {
  command.description('List and stop the runs that were started with --detach.');
}
