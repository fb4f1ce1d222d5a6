import type { Command } from 'commander';
import { listDevices } from '../../../device/registry/registry.ts';
import { selectDevices } from '../../../device/registry/select.ts';
import { formatAddress } from '../../../device/ssh/address.ts';
import { repeated } from '../../../app/commands/flags.ts';
import { note, print, printJson } from '../../print.ts';
import { formatTable } from '../../../view/table.ts';

async function list(flags: { label?: string[]; json?: boolean }): Promise<void> {
  const chosen = flags.label && new Set(await selectDevices({ labels: flags.label }));
  const devices = listDevices().filter(({ id }) => chosen?.has(id) ?? true);
  if (flags.json) return printJson({ version: 1, devices });
  if (devices.length === 0) return note('No board is registered. Add one: moss device add ID USER@HOST');
  const rows = devices.map((device) => [
    device.id,
    formatAddress(device),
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
