import type { Command } from 'commander';

export const defaultCommand = 'status';

export function define(command: Command): void {
  command.description('Follow and resume goals, loops, workflows and checks.');
}
