import type { Command } from 'commander';

export const defaultCommand = 'show';

export function define(command: Command): void {
  command.description('Show the settings in force and where each comes from, or change them.');
}
