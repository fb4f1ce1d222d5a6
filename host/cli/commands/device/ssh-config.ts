import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { writeSshConfig } from '../../../app/device/ssh-config.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, printError, write } from '../../print.ts';

const DETAILS = `
It also keeps the text in moss's config folder, and names the Include line for ~/.ssh/config. Then:
  ssh rdk-01
  rsync -a src/ rdk-01:app/

A board is contacted once, for its whole host key. Exits 10 if one could not be reached; the rest is written.`;

async function run(): Promise<void> {
  const { text, include, keyless } = await writeSshConfig(deviceContext());
  await write(process.stdout, text);
  note(`For ssh, rsync and editors, put this line at the top of ~/.ssh/config:\n  ${include}`, 'dim');
  for (const { id, why } of keyless)
    printError(`ssh will refuse ${id}, since its host key could not be had. ${why}`);
  if (keyless.length === 0) return;
  note('Next: Run moss device ssh-config again when that is mended.');
  process.exitCode = Exit.device;
}

export function define(command: Command): void {
  command
    .description('Print the boards as an ssh_config with their pinned keys, for ssh, rsync and editors.')
    .addHelpText('after', DETAILS)
    .action(run);
}
