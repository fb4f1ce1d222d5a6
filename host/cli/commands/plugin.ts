import type { Command } from 'commander';

export const defaultCommand = 'list';

export function define(command: Command): void {
  command.description('Check, install, list and remove plugins.');
}
