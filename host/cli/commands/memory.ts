import type { Command } from 'commander';

export const defaultCommand = 'list';

export function define(command: Command): void {
  command.description('List, search, merge and remove what moss remembers.');
}
