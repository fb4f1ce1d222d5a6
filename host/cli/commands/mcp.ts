import type { Command } from 'commander';

export const defaultCommand = 'list';

export function define(command: Command): void {
  command.description("Give the model other programs' tools, or give other agents moss's boards and checks.");
}
