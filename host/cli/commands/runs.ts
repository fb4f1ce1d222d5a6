import type { Command } from 'commander';

export const defaultCommand = 'list';

export function define(command: Command): void {
  command.description("List, show, export and verify this workspace's runs. None of it needs a model.");
}
