import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { removeDevice } from '../../../app/device/remove.ts';
import { refreshSshConfig } from '../../../app/device/ssh-config.ts';
import { deviceContext } from '../../boards/link.ts';
import { print, warn } from '../../print.ts';

async function remove(typedId: string, { purge = false, force = false }): Promise<void> {
  const { id, removed, notes } = await removeDevice(typedId, { ...deviceContext(), purge, force });
  await refreshSshConfig({ warn });
  for (const what of removed) print(`Removed ${harmless(what)} from ${id}.`);
  for (const text of notes) print(harmless(text));
  print(`Forgot ${id}.${purge ? '' : ' Nothing on the board was touched.'}`);
}

export function define(command: Command): void {
  command
    .description('Forget a board and its host key.')
    .alias('rm')
    .argument('<id>', 'the device')
    .option(
      '--purge',
      "also stop the board's jobs and services, and delete the agent, its releases and the key that moss installed",
    )
    .option('--force', "with --purge: stop other people's jobs, and services, without asking")
    .action(remove);
}
