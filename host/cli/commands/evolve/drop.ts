import type { Command } from 'commander';
import { itemNumber, dropFromBacklog } from '../../../app/backlog.ts';
import { formatTitle } from '../../../view/backlog.ts';
import { print } from '../../print.ts';

async function drop(ids: number[]): Promise<void> {
  for (const item of await dropFromBacklog(ids)) print(`Dropped item ${item.id}: ${formatTitle(item)}`);
}

export function define(command: Command): void {
  command
    .alias('remove')
    .description('Give items up. "retry" brings one back.')
    .argument('<id...>', 'their numbers', (text, ids?: number[]) => [...(ids ?? []), itemNumber(text)])
    .action(drop);
}
