import type { Command } from 'commander';
import { repeated } from '../../../app/commands/flags.ts';
import { listBoards } from '../../../app/device/list.ts';
import { note, print, printJson } from '../../print.ts';
import { formatTable } from '../../../view/table.ts';

function list(flags: { label?: string[]; json?: boolean }): void {
  const boards = listBoards(flags.label);
  if (flags.json) return printJson({ version: 1, devices: boards.map(({ device }) => device) });
  if (boards.length === 0) return note('No board is registered. Add one: moss device add ID USER@HOST');
  const rows = boards.map(({ device, address }) => [
    device.id,
    address,
    device.kind,
    device.hostKey ? 'pinned' : 'not yet seen',
    Object.entries(device.labels)
      .map((label) => label.join('='))
      .join(' '),
  ]);
  print(formatTable(['ID', 'ADDRESS', 'KIND', 'HOST KEY', 'LABELS'], rows));
}

export function define(command: Command): void {
  command
    .description('List the registered boards, without contacting them.')
    .alias('ls')
    .option('--label <k=v>', 'only those with this label; repeatable', repeated)
    .option('--json', 'print the list as JSON')
    .action(list);
}
