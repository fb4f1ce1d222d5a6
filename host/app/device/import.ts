// Registers the boards of another tool's list. It contacts none: each key is pinned at first use.
import { MossError, refuse } from '../../../shared/error.ts';
import { describeSyntaxError } from '../../config/complaints.ts';
import { parseLabels } from '../../device/registry/select.ts';
import { chosenPart, describeDevice, succeeding } from './add.ts';
import { type Device, foldId } from '../../device/registry/device.ts';
import { type Entry, readInventory } from './inventory.ts';
import { changeDevices } from '../../device/registry/registry.ts';
import { formatAddress } from '../../device/ssh/address.ts';

export interface Imported {
  id: string;
  /** `skipped` is not an SSH host, or is not to be changed. `invalid` was meant as one, and is wrong. */
  result: 'added' | 'replaced' | 'unchanged' | 'skipped' | 'invalid';
  address?: string;
  notes: string[];
}

export interface ImportOptions {
  replace?: boolean;
  /** Added to every device. */
  label?: string[];
}

/** A list may come with a stranger's checkout, and the variable's value would go to the host that it names. */
const NOT_A_BOARD_SECRET = /API_?KEY|TOKEN|ACCESS_KEY|CREDENTIAL/i;

function entriesIn(text: string, name: string): Entry[] {
  const next =
    'Give the output of "ansible-inventory --list", or the .moss/devices.json of a Moss workspace.';
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const why = text.includes('\0') ? 'it is not UTF-8 text.' : describeSyntaxError(text, error);
    refuse(`Cannot import ${name}: ${why}`, next);
  }
  const entries = readInventory(value);
  if (entries?.length) return entries;
  refuse(`Cannot import ${name}: it ${entries ? 'lists no host' : 'is in neither known format'}.`, next);
}

function deviceFor({ id, address, flags }: Entry, { label = [] }: ImportOptions): Device {
  if (NOT_A_BOARD_SECRET.test(flags.passwordEnv ?? '')) {
    refuse(`It would send $${flags.passwordEnv} to ${address} as a password.`);
  }
  return describeDevice(id, address, { ...flags, label: [...(flags.label ?? []), ...label] });
}

function merge(known: Map<string, Device>, entry: Entry, options: ImportOptions): Imported {
  const device = deviceFor(entry, options);
  const old = known.get(foldId(device.id));
  const notes = device.passwordEnv === undefined ? entry.notes : [`its password is $${device.passwordEnv}`];
  const row = { id: device.id, address: formatAddress(device), notes };
  if (old && chosenPart(old) === chosenPart(device)) return { ...row, result: 'unchanged' };
  if (old && !options.replace)
    return {
      ...row,
      result: 'skipped',
      notes: ['it is registered with other settings: --replace changes them'],
    };
  known.set(foldId(device.id), old ? succeeding(old, device) : device);
  return { ...row, result: old ? 'replaced' : 'added' };
}

/** `name` is what messages call the text. One wrong entry does not hold up the others. */
export async function importDevices(
  text: string,
  name: string,
  options: ImportOptions = {},
): Promise<Imported[]> {
  parseLabels(options.label ?? []);
  const entries = entriesIn(text, name);
  let rows: Imported[] = [];
  await changeDevices((devices) => {
    const known = new Map(devices.map((device) => [foldId(device.id), device]));
    const seen = new Set<string>();
    rows = entries.map((entry): Imported => {
      const { id, unfit } = entry;
      if (unfit !== undefined) return { id, result: 'skipped', notes: [unfit] };
      if (seen.has(foldId(id))) return { id, result: 'invalid', notes: ['An earlier entry has this id.'] };
      seen.add(foldId(id));
      try {
        return merge(known, entry, options);
      } catch (error) {
        if (!(error instanceof MossError)) throw error;
        return { id, result: 'invalid', notes: [error.message] };
      }
    });
    return [...known.values()];
  });
  return rows;
}
