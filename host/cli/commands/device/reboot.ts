import type { Command } from 'commander';
import { reboot } from '../../../app/device/reboot.ts';
import { deviceContext } from '../../boards/link.ts';
import { addRestartFlags, type RestartFlags, showRestart } from '../../boards/restart.ts';

async function run(device: string, flags: RestartFlags): Promise<void> {
  const restarted = await reboot({ ...flags, device, timeoutMs: flags.timeout }, deviceContext());
  showRestart(restarted, flags, 'was told to reboot');
}

export function define(command: Command): void {
  command.description('Reboot a board, and wait until it is back.').argument('<id>', 'the device');
  addRestartFlags(command).action(run);
}
