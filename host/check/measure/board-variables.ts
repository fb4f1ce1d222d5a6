import { LOCAL } from '../../device/registry/device.ts';
import { listDevices } from '../../device/registry/registry.ts';

/** Which board a command is for. Several boards give their ids with commas between, and the labels that all share. */
export function boardVariables(ids: readonly string[]): Record<string, string> {
  const devices = ids.every((id) => id === LOCAL) ? [] : listDevices();
  const [first = {}, ...others] = ids.map((id) => devices.find((device) => device.id === id)?.labels ?? {});
  const labels = Object.entries(first)
    .filter(([key, value]) => others.every((other) => other[key] === value))
    .map(([key, value]) => [`MOSS_LABEL_${key.toUpperCase().replaceAll(/\W/g, '_')}`, value]);
  return { MOSS_DEVICE: ids.join(','), ...Object.fromEntries(labels) };
}
