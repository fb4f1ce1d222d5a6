// The user's list of devices: devices.json in the config folder.
import { join } from 'node:path';
import * as z from 'zod';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { keepSecretVariable } from '../../../shared/secrets.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { shellWord } from '../../../shared/text.ts';
import { configDir } from '../../config/folder.ts';
import { readJsonFile, updateJsonFile } from '../../config/json-file.ts';
import { type Device, deviceSchema, foldId, isSameId, LOCAL } from './device.ts';

const FORMAT = { version: 1 } as const;
const MOST_NAMED = 10;

const fileSchema = z
  .strictObject({ version: z.literal(FORMAT.version), devices: z.array(deviceSchema) })
  .superRefine(({ devices }, context) => {
    const taken = new Set([LOCAL]);
    for (const [index, { id }] of devices.entries()) {
      const message = `the id "${id}" is already in use`;
      if (taken.has(foldId(id))) context.addIssue({ code: 'custom', path: ['devices', index], message });
      taken.add(foldId(id));
    }
  });

function registryPath(): string {
  return join(configDir(), 'devices.json');
}

export function keepSecretsOf({ passwordEnv, passphraseEnv }: Device): void {
  for (const name of [passwordEnv, passphraseEnv]) if (name !== undefined) keepSecretVariable(name);
}

/** The registered devices, in the order they were added. `local` is not among them. */
export function listDevices(): Device[] {
  const devices = readJsonFile(registryPath(), fileSchema, FORMAT)?.devices ?? [];
  for (const device of devices) keepSecretsOf(device);
  return devices;
}

/** Call before starting any child: it withholds every device's password and passphrase variable. */
export function keepDeviceSecrets(): void {
  listDevices();
}

export function nameSome(devices: Device[]): string {
  const rest = devices.length - MOST_NAMED;
  const named = devices.slice(0, MOST_NAMED).map(({ id }) => id);
  return named.join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function findDevice(id: string, devices = listDevices()): Device {
  const found = devices.find((device) => isSameId(device.id, id));
  if (found) return found;
  if (isSameId(id, LOCAL)) refuse(`"${LOCAL}" is this machine, not a registered board.`, 'moss device list');
  const hint = didYouMean(id, [...devices.map((device) => device.id), LOCAL]);
  const known = devices.length === 0 ? ' None is registered.' : ` Registered: ${nameSome(devices)}.`;
  throw new MossError(Exit.usage, `There is no device "${id}".${hint || known}`, {
    next: hint ? 'moss device list' : `moss device add ${shellWord(id)} USER@HOST`,
  });
}

/** Changes the list under a lock, so that processes which do so at once lose nothing. */
export async function changeDevices(change: (devices: Device[]) => Device[]): Promise<void> {
  await updateJsonFile(
    registryPath(),
    fileSchema,
    (file) => ({ ...FORMAT, devices: change(file?.devices ?? []) }),
    FORMAT,
  );
}

export function updateDevice(id: string, change: (device: Device) => Device): Promise<void> {
  return changeDevices((devices) => {
    const old = findDevice(id, devices);
    return devices.with(devices.indexOf(old), change(old));
  });
}
