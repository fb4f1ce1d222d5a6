// Keeps the device list in the config folder as an ssh_config and a known_hosts file, for ssh, rsync and editors.
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../../../shared/error.ts';
import { writeWhole } from '../../../shared/write.ts';
import { configDir } from '../../config/folder.ts';
import { readTextFile } from '../../config/json-file.ts';
import {
  configText,
  hopsOf,
  includeLine,
  keysIn,
  knownHostsText,
  pinnedKey,
  type RoutedDevice,
} from '../../device/access/ssh-config.ts';
import { mapDevices } from '../../device/fleet/each.ts';
import { isSameId } from '../../device/registry/device.ts';
import { findDevice, listDevices } from '../../device/registry/registry.ts';
import { fingerprintOf } from '../../device/ssh/known-hosts.ts';
import { routeTo } from '../../device/ssh/route.ts';
import type { DeviceContext } from './board.ts';

export interface SshConfig {
  text: string;
  /** The line that makes ssh read it. */
  include: string;
  /** The devices whose key could not be had, and which ssh therefore refuses. */
  keyless: { id: string; why: string }[];
}

const configFile = (): string => resolve(configDir(), 'ssh', 'config');

function routedDevices(): RoutedDevice[] {
  return listDevices().map((device) => ({ device, route: routeTo(device) }));
}

/** A board is contacted only if its whole key is not yet in the file, and is sent no credential. */
export async function writeSshConfig(
  context: DeviceContext,
  mayContact = (_id: string): boolean => true,
): Promise<SshConfig> {
  const path = configFile();
  const knownHosts = join(dirname(path), 'known_hosts');
  const keys = keysIn(readTextFile(knownHosts) ?? '');
  const lacking = routedDevices()
    .filter(({ device, route }) => hopsOf(route).some((hop) => !pinnedKey(device, hop, keys)))
    .map(({ device }) => device.id);
  async function fetchKeys(id: string): Promise<void> {
    const { Dialler } = await import('../../device/ssh/dialler.ts');
    await new Dialler(findDevice(id), {
      ...context,
      onHostKey: (key) => keys.set(fingerprintOf(key), key),
    }).knock();
  }
  const results = await mapDevices(lacking.filter(mayContact), fetchKeys, context);
  // A first contact has pinned keys meanwhile.
  const all = routedDevices();
  const text = configText(all, knownHosts);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeWhole(knownHosts, knownHostsText(all, keys));
  writeWhole(path, text);
  const keyless = results.flatMap((result) =>
    result.ok ? [] : { id: result.id, why: messageOf(result.error) },
  );
  return { text, include: includeLine(path), keyless };
}

/** After a change to the list, for those who use the files. `reached` is a device that has just answered. */
export async function refreshSshConfig(context: DeviceContext, reached = ''): Promise<void> {
  if (!existsSync(configFile())) return;
  try {
    await writeSshConfig(context, (id) => isSameId(id, reached));
  } catch (error) {
    context.warn?.(
      `${configFile()} is out of date: ${messageOf(error)} To write it again: moss device ssh-config`,
    );
  }
}
