import type { Command } from 'commander';

export const defaultCommand = 'list';

export function define(command: Command): void {
  command.description('List, search, carry and rewind saved conversations.').addHelpText(
    'after',
    `
Examples:
  moss sessions search camera driver
  moss --resume ID "go on"
  moss sessions rewind            take back the last prompt, files and all
  moss sessions rewind --undo`,
  );
}
