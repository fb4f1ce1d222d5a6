import type { Command } from 'commander';

export function define(command: Command): void {
  command.description('Register boards, and run, deploy and watch things on them.');
}
