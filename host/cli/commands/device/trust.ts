import type { Command } from 'commander';
import { parseFingerprint } from '../../../app/device/add.ts';
import { refreshSshConfig } from '../../../app/device/ssh-config.ts';
import { trustDevice } from '../../../app/device/trust.ts';
import { deviceContext } from '../../boards/link.ts';
import { print } from '../../print.ts';

async function trust(id: string, flags: { hostKey?: string }): Promise<void> {
  const hostKey = flags.hostKey === undefined ? undefined : parseFingerprint(flags.hostKey);
  const context = deviceContext();
  for (const { host, before, now } of await trustDevice(id, { ...context, hostKey })) {
    if (before === now) print(`${host} still has the key ${now}.`);
    else print(`${host} is now pinned to ${now}${before === undefined ? '' : `, in place of ${before}`}.`);
  }
  await refreshSshConfig(context, id);
}

export function define(command: Command): void {
  command
    .description('Pin the host key that a board shows now, as after a reflash.')
    .argument('<id>', 'the device')
    .option('--host-key <fingerprint>', 'accept only this key, written SHA256:…')
    .action(trust);
}
