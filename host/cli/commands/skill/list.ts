import type { Command } from 'commander';
import { listsExtensions } from '../../settings/extension-list.ts';

export function define(command: Command): void {
  command.description('List the skills and the Markdown commands in force here. Each runs as /NAME.');
  listsExtensions(command, ['skill', 'slash-command'], 'There are none.');
}
