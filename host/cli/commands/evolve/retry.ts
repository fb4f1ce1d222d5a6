import type { Command } from 'commander';
import { itemNumber, reopenItem } from '../../../app/backlog.ts';
import { repeated } from '../../../app/commands/flags.ts';
import { formatTitle } from '../../../view/backlog.ts';
import { print } from '../../print.ts';

async function retry(id: number, answer: string[], { unprotect }: { unprotect?: string[] }): Promise<void> {
  const item = await reopenItem(id, answer.join(' '), unprotect);
  print(`Item ${item.id} is open: ${formatTitle(item)}`);
}

export function define(command: Command): void {
  command
    .description('Open an item that failed, waits for you or was dropped.')
    .argument('<id>', 'its number', itemNumber)
    .argument('[answer...]', 'your decision or advice, which joins its task')
    .option('--unprotect <glob>', 'let it change these sealed paths (repeatable)', repeated)
    .action(retry);
}
