import type { Command } from 'commander';
import { listsExtensions } from '../settings/extension-list.ts';

export function define(command: Command): void {
  command.description('List the hooks in force here, in the order that they run.');
  listsExtensions(
    command,
    ['hook'],
    'No hook is in force. They are declared under "hooks" in .moss/config.json.',
  );
}
