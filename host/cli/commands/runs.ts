import type { Command } from 'commander';

export function define(command: Command): void {
  command.description("Look at this workspace's runs.");
}
