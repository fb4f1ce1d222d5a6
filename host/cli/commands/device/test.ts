import type { Command } from 'commander';
import { LOCAL } from '../../../device/registry/device.ts';
import { selectDevices } from '../../../device/registry/select.ts';
import { testDevice } from '../../device-test.ts';
import { interruptSignal } from '../../interrupt.ts';
import { note } from '../../print.ts';

async function test(device: string | undefined, flags: { json?: boolean }): Promise<void> {
  const onLocalFallback = (): void => note(`No board is registered, so this tests "${LOCAL}", this machine.`);
  for (const id of await selectDevices({ device }, { fallback: 'local', onLocalFallback })) {
    await testDevice(id, { signal: interruptSignal(), json: flags.json });
  }
}

export function define(command: Command): void {
  command
    .description('Go through each stage of reaching a board, mend its agent, and show what the board is.')
    .argument('[id]', 'the device (default: the only one)')
    .option('--json', 'print the stages and findings as JSON')
    .action(test);
}
