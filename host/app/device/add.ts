// Turns what a user typed into a registered device.
import { resolve } from 'node:path';
import type * as z from 'zod';
import { Exit, MossError } from '../../../shared/error.ts';
import {
  type Device,
  deviceSchema,
  FINGERPRINT_PATTERN,
  ID_PATTERN,
  ID_RULE,
  isSameId,
  LOCAL,
  withPower,
} from '../../device/registry/device.ts';
import { changeDevices, keepSecretsOf } from '../../device/registry/registry.ts';
import { namedBinary } from '../../device/runtime/supply.ts';
import { parseLabels } from '../../device/registry/select.ts';
import { formatAddress, parseAddress } from '../../device/ssh/address.ts';
import { expandHome } from '../../device/ssh/config.ts';
import { readKeyFile } from '../../device/ssh/key-file.ts';

/** The flags of `moss device add`. */
export interface DeviceFlags {
  port?: number;
  user?: string;
  kind?: string;
  key?: string;
  passwordEnv?: string;
  passphraseEnv?: string;
  jump?: string;
  label?: string[];
  agentDir?: string;
  runtime?: string;
  hostKey?: string;
  powerOn?: string;
  powerOff?: string;
  powerCycle?: string;
  powerCycleAfter?: number;
}

function badFlag(message: string, next: string): MossError {
  return new MossError(Exit.usage, message, { next });
}

export function parseFingerprint(typed: string): string {
  const fingerprint = typed
    .trim()
    .replace(/^sha256:/i, 'SHA256:')
    .replace(/=+$/, '');
  if (FINGERPRINT_PATTERN.test(fingerprint)) return fingerprint;
  throw badFlag(
    `"${typed}" is not the fingerprint of a host key.`,
    'On the board, "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub" prints it: SHA256: and 43 more characters.',
  );
}

function agreed<T>(flag: string, inAddress: T | undefined, inFlag: T | undefined): T | undefined {
  if (inAddress === undefined || inFlag === undefined || inAddress === inFlag) return inAddress ?? inFlag;
  throw badFlag(
    `The address says ${String(inAddress)}, and ${flag} says ${String(inFlag)}.`,
    'Give only one of them.',
  );
}

/** The value is never repeated: the usual mistake is to give the password itself. */
function variableName(flag: string, typed: string | undefined): string | undefined {
  if (typed === undefined || /^[A-Za-z_]\w*$/.test(typed)) return typed;
  throw badFlag(
    `${flag} takes the name of an environment variable, not its value.`,
    `Write ${flag} BOARD_SECRET, with no $.`,
  );
}

function hostPath(typed: string | undefined): string | undefined {
  return typed === undefined ? undefined : resolve(expandHome(typed));
}

/** Looks at no file and no board. */
export function describeDevice(typedId: string, typedAddress: string, flags: DeviceFlags): Device {
  const id = typedId.trim().normalize();
  if (!ID_PATTERN.test(id))
    throw badFlag(
      `"${typedId}" cannot be the id of a device.`,
      `Use ${ID_RULE}. The id comes before the host.`,
    );
  if (isSameId(id, LOCAL)) throw badFlag(`"${LOCAL}" always means this machine.`, 'Choose another id.');
  const address = parseAddress(typedAddress);
  const parsed = deviceSchema.safeParse({
    id,
    host: address.host,
    port: agreed('--port', address.port, flags.port),
    user: agreed('--user', address.user, flags.user?.trim()),
    kind: flags.kind?.trim().toLowerCase(),
    key: hostPath(flags.key),
    passwordEnv: variableName('--password-env', flags.passwordEnv),
    passphraseEnv: variableName('--passphrase-env', flags.passphraseEnv),
    jump: flags.jump?.split(',').map(parseAddress).map(formatAddress).join(','),
    labels: Object.fromEntries(parseLabels(flags.label ?? [])),
    agentDir: flags.agentDir,
    runtime: hostPath(flags.runtime),
    hostKey: flags.hostKey === undefined ? undefined : { fingerprint: parseFingerprint(flags.hostKey) },
  } satisfies Partial<Record<keyof z.input<typeof deviceSchema>, unknown>>);
  const { powerOn: on, powerOff: off, powerCycle: cycle, powerCycleAfter: cycleAfterMs } = flags;
  if (parsed.success) return withPower(parsed.data, { on, off, cycle, cycleAfterMs });
  const complaints = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw badFlag(`${id} cannot be added. ${complaints.join('; ')}.`, 'moss device add --help');
}

async function checkFiles({ key, runtime }: Device): Promise<void> {
  if (key !== undefined && !readKeyFile(key))
    throw badFlag(`The key ${key} does not exist.`, 'Check the path given to --key.');
  if (runtime !== undefined) await namedBinary(runtime);
}

/** An unset one may well be the secret itself, typed in place of a name, so it is neither stored nor shown. */
function checkVariables({ passwordEnv, passphraseEnv }: Device): void {
  for (const [flag, name] of [
    ['--password-env', passwordEnv],
    ['--passphrase-env', passphraseEnv],
  ]) {
    if (name === undefined || process.env[name]) continue;
    throw badFlag(
      `The variable that ${flag} names is not set.`,
      `Export it first, and give ${flag} its name, not its value.`,
    );
  }
}

/** What the user chose, without what moss has learnt since, and without the power commands, which change apart. */
export function chosenPart({
  hostKey: _a,
  jumpKeys: _b,
  lastSeen: _c,
  installedKey: _d,
  power: _e,
  ...chosen
}: Device): string {
  return JSON.stringify(chosen);
}

/** A pin stays while the address does: adding a board again is no way round `device trust`. So do power commands. */
export function succeeding(old: Device, device: Device): Device {
  if (old.host !== device.host || (old.port ?? 22) !== (device.port ?? 22)) return device;
  const keepsPin = !device.hostKey || device.hostKey.fingerprint === old.hostKey?.fingerprint;
  return {
    ...device,
    hostKey: keepsPin ? old.hostKey : device.hostKey,
    power: device.power ? withPower(old, device.power).power : old.power,
    jumpKeys: old.jumpKeys,
    installedKey: old.installedKey,
  };
}

/** Gives its address. Adding the very same device again is no error, so a script that failed can be run again. */
export async function addDevice(device: Device, { replace = false } = {}): Promise<string> {
  checkVariables(device);
  keepSecretsOf(device);
  await checkFiles(device);
  await changeDevices((devices) => {
    const old = devices.find(({ id }) => isSameId(id, device.id));
    if (!old) return [...devices, device];
    // A key that moss itself installed since does not make this a different device.
    const asked =
      replace || old.installedKey === undefined ? device : { ...device, key: device.key ?? old.key };
    if (!replace && chosenPart(deviceSchema.parse(asked)) !== chosenPart(old)) {
      throw badFlag(
        `${old.id} is already registered, as ${formatAddress(old)}, with other settings.`,
        'Add --replace to change it, or choose another id.',
      );
    }
    return devices.with(devices.indexOf(old), succeeding(old, asked));
  });
  return formatAddress(device);
}
