import type { Command } from 'commander';

export const defaultCommand = 'run';

export function define(command: Command): void {
  command.description('Have a fresh, read-only model judge a diff, and check later that it did.');
}
