import { PROVIDER_NAMES } from '../../config/providers.ts';
import { THINKING_LEVELS } from '../../config/schema.ts';
import { readUserConfig } from '../../config/settings.ts';
import { LOCAL } from '../../device/registry/device.ts';
import { listDevices } from '../../device/registry/registry.ts';

export function deviceIds(): string[] {
  return [...listDevices().map(({ id }) => id), LOCAL];
}

function profileNames(): string[] {
  return Object.keys(readUserConfig().profiles ?? {});
}

/** The values that a flag can take here, by the name of the flag. */
export const FLAG_VALUES: Record<string, () => readonly string[]> = {
  device: deviceIds,
  devices: deviceIds,
  provider: () => PROVIDER_NAMES,
  thinking: () => THINKING_LEVELS,
  profile: profileNames,
  model: profileNames,
  fallback: profileNames,
};
