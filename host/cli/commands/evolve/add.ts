import type { Command } from 'commander';
import { addToBacklog } from '../../../app/backlog.ts';
import { once, repeated } from '../../../app/commands/flags.ts';
import { formatTitle } from '../../../view/backlog.ts';
import { print, printJson } from '../../print.ts';

async function add(
  task: string,
  flags: { accept?: string; unprotect?: string[]; json?: boolean },
): Promise<void> {
  const item = await addToBacklog({
    task,
    accept: flags.accept,
    unprotect: flags.unprotect,
  });
  if (flags.json) return printJson({ version: 1, ...item });
  print(`Added item ${item.id}: ${formatTitle(item)}`);
}

export function define(command: Command): void {
  command
    .description('Put an item at the end of the backlog.')
    .argument('<task>', "in quotes; its first line becomes the commit's subject")
    .option('--accept <command>', 'must exit 0 too, for this item', once)
    .option('--unprotect <glob>', 'let this item change these sealed paths (repeatable)', repeated)
    .option('--json', 'print the item')
    .action(add);
}
