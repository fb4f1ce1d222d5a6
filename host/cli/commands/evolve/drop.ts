import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { dropItems, titleOf } from '../../../evolve/backlog.ts';
import { itemNumber, rootForEditing } from '../../backlog.ts';
import { print } from '../../print.ts';

async function drop(ids: number[]): Promise<void> {
  for (const item of await dropItems(await rootForEditing(), ids))
    print(`Dropped item ${item.id}: ${harmless(titleOf(item))}`);
}

export function define(command: Command): void {
  command
    .alias('remove')
    .description('Give items up. "retry" brings one back.')
    .argument('<id...>', 'their numbers', (text, ids?: number[]) => [...(ids ?? []), itemNumber(text)])
    .action(drop);
}
