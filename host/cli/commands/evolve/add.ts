import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { addItem, titleOf } from '../../../evolve/backlog.ts';
import { rootForEditing } from '../../backlog.ts';
import { once, repeated } from '../../../app/commands/flags.ts';
import { print, printJson } from '../../print.ts';

async function add(
  task: string,
  flags: { accept?: string; unprotect?: string[]; json?: boolean },
): Promise<void> {
  const item = await addItem(await rootForEditing(), {
    task,
    accept: flags.accept,
    unprotect: flags.unprotect,
  });
  if (flags.json) return printJson({ version: 1, ...item });
  print(`Added item ${item.id}: ${harmless(titleOf(item))}`);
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
