// After a password login: lets one of the user's keys in, so that no password is needed again.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { Exit, messageOf, MossError, refuse } from '../../../shared/error.ts';
import type { Device } from '../registry/device.ts';
import type { DeviceLink } from '../link/device-link.ts';
import type { LinkOptions } from '../link/link.ts';
import { findDevice, updateDevice } from '../registry/registry.ts';
import { sshDir } from './config.ts';
import { Dialler } from './dialler.ts';
import { readKeyFile } from './key-file.ts';
import { routeTo } from './route.ts';

/** The key that would be installed. If the user has none, this is where one would be made. */
export function keyToInstall(device: Device): { path: string; exists: boolean } {
  const path = [...routeTo(device).board.keyFiles, join(sshDir(), 'id_ed25519')].find((file) =>
    existsSync(file),
  );
  return { path: path ?? join(sshDir(), 'id_ed25519'), exists: path !== undefined };
}

function createKey(path: string): void {
  // Its private half may be in an agent or on a token.
  if (existsSync(`${path}.pub`)) {
    refuse(
      `${path}.pub is there without its key, and a new key would overwrite it.`,
      'Move it, or name another key with IdentityFile in ~/.ssh/config.',
    );
  }
  let pair;
  // ssh2 drops a key's leading zero byte, which spoils one key in 256.
  do pair = ssh2.utils.generateKeyPairSync('ed25519');
  while (ssh2.utils.parseKey(pair.private) instanceof Error);
  mkdirSync(sshDir(), { recursive: true, mode: 0o700 });
  writeFileSync(path, pair.private, { mode: 0o600, flag: 'wx' });
  writeFileSync(`${path}.pub`, `${pair.public}\n`);
}

/** The device changes over to the key only once a login with it alone has worked. */
export async function installKey(id: string, link: DeviceLink, options: LinkOptions): Promise<string> {
  const device = findDevice(id);
  const { path, exists } = keyToInstall(device);
  if (!exists) createKey(path);
  const publicKey = readKeyFile(path)?.publicKey;
  if (!publicKey) refuse(`The public half of ${path} is not known.`, `ssh-keygen -yf ${path} > ${path}.pub`);
  const line = `${publicKey.type} ${publicKey.getPublicSSH().toString('base64')} moss`;
  await link.runStage({ name: 'authorize', variables: { KEY: line } });
  await updateDevice(id, (stored) => ({ ...stored, installedKey: line }));
  try {
    (await new Dialler({ ...device, key: path }, options, { usesKeysOnly: true }).dial()).close();
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    throw new MossError(
      Exit.device,
      `The key is in ~/.ssh/authorized_keys on ${device.id}, but does not work. ${messageOf(error)}`,
      {
        next: "The password still does. sshd ignores keys if others can write to the user's home or ~/.ssh.",
      },
    );
  }
  await updateDevice(id, (stored) => ({ ...stored, key: path }));
  return path;
}
