import type { Command } from 'commander';
import { listsExtensions } from '../settings/extension-list.ts';

export function define(command: Command): void {
  command.description('List the rules that the model is given here, and when each applies.');
  listsExtensions(command, ['rule'], 'There are no rules. Each is a Markdown file in .moss/rules/.');
}
