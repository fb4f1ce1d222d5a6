import type { Command } from 'commander';

export const defaultCommand = 'list';

export function define(command: Command): void {
  command.description('Show, test and change what the model may do without asking.');
}
