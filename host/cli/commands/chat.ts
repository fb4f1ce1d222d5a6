import type { Command } from 'commander';

export function define(command: Command): void {
  command.description('A terminal agent that is done when a command, or the board, says so.');
}
