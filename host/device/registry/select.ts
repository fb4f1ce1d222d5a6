// Which devices a command is about.
import { refuse } from '../../../shared/error.ts';
import { type Device, isSameId, LOCAL } from './device.ts';
import { findDevice, listDevices, nameSome } from './registry.ts';

/** The flags --device, --devices, --label and --all, as typed. At most one kind may be given. */
export interface Selector {
  device?: string;
  /** Ids, or text with commas between them. */
  devices?: string | string[];
  /** `key=value`. A device must carry all of them. */
  labels?: string[];
  all?: boolean;
}

export interface SelectOptions {
  /** The check file's `device:`. It counts when no selector is given. */
  preferred?: string;
  /** With no selector: `local` if no board is registered, or `all` the boards. Otherwise the only board. */
  fallback?: 'local' | 'all';
  /** Asks a person which of several boards is meant. Without it that is an error. */
  choose?: (ids: string[]) => Promise<string>;
  /** Told when `local` is taken without having been named. */
  onLocalFallback?: () => void;
}

export function parseLabels(texts: string[]): [key: string, value: string][] {
  return texts.map((text) => {
    const [, key, value] = /^\s*([^=\s]+)\s*=(.*)$/.exec(text) ?? [];
    if (key !== undefined && value !== undefined) return [key, value.trim()];
    refuse(`"${text}" is not a label.`, 'Write key=value, as in site=lab.');
  });
}

function byIds(typed: string[]): string[] {
  const ids = typed.filter((id) => id.trim() !== '');
  if (ids.length === 0) refuse('The name of the device is empty.', 'moss device list');
  const devices = ids.every((id) => isSameId(id, LOCAL)) ? [] : listDevices();
  return [...new Set(ids.map((id) => (isSameId(id, LOCAL) ? LOCAL : findDevice(id, devices).id)))];
}

function registered(): Device[] {
  const devices = listDevices();
  if (devices.length > 0) return devices;
  refuse(
    'No device is registered.',
    `Add a board with "moss device add ID USER@HOST", or name the device "${LOCAL}" to use this machine.`,
  );
}

export function byLabels(texts: string[]): string[] {
  const wanted = parseLabels(texts);
  const matches = registered().filter(({ labels }) =>
    wanted.every(([key, value]) =>
      Object.entries(labels).some(([name, has]) => isSameId(name, key) && isSameId(has, value)),
    ),
  );
  if (matches.length > 0) return matches.map(({ id }) => id);
  refuse(`No device is labelled ${texts.join(' and ')}.`, 'moss device list');
}

async function byDefault({ preferred, fallback, choose, onLocalFallback }: SelectOptions): Promise<string[]> {
  if (preferred !== undefined) return byIds([preferred]);
  if (fallback === 'local' && listDevices().length === 0) {
    onLocalFallback?.();
    return [LOCAL];
  }
  const devices = registered();
  const ids = devices.map(({ id }) => id);
  if (ids.length === 1 || fallback === 'all') return ids;
  if (choose) return byIds([await choose(ids)]);
  refuse(`Several devices are registered: ${nameSome(devices)}.`, `Name one, as in --device ${ids[0]}.`);
}

/** For work that needs no board: the only one there is, or else none. */
export function onlyDevice(): string[] {
  const ids = listDevices().map(({ id }) => id);
  return ids.length === 1 ? ids : [];
}

/** The ids that `openDevice` takes, in the order asked, each once, and never none. */
export async function selectDevices(selector: Selector, options: SelectOptions = {}): Promise<string[]> {
  const { device, devices, labels = [], all = false } = selector;
  if ([device !== undefined, devices !== undefined, labels.length > 0, all].filter(Boolean).length > 1) {
    refuse(
      'Devices were chosen in more than one way.',
      'Give only one of --device, --devices, --label and --all.',
    );
  }
  if (device !== undefined) return byIds([device]);
  if (devices !== undefined) return byIds([devices].flat().flatMap((text) => text.split(/[,，]/)));
  if (labels.length > 0) return byLabels(labels);
  return all ? registered().map(({ id }) => id) : byDefault(options);
}
