import type { Command } from 'commander';
import { itemNumber, readBacklog } from '../../../app/backlog.ts';
import { formatBacklog, formatItem } from '../../../view/backlog.ts';
import { note, print, printJson } from '../../print.ts';

async function list(id: number | undefined, { json }: { json?: boolean }): Promise<void> {
  const { backlog, one } = await readBacklog(id);
  if (json) return printJson(one ? { version: 1, ...one } : backlog);
  if (one) return print(formatItem(one));
  if (backlog.items.length === 0)
    return note(
      'The backlog is empty, so "moss evolve" would research an item.\nNext: moss evolve add "TASK"',
    );
  print(formatBacklog(backlog.items));
}

export function define(command: Command): void {
  command
    .alias('show')
    .description('Show the backlog, or one item in full. Needs no model.')
    .argument('[id]', 'its number', itemNumber)
    .option('--json', 'print the items, and each draw with what research proposed')
    .action(list);
}
