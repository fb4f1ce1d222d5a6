import { PROVIDER_NAMES } from '../../config/providers.ts';
import { MODES, THINKING_LEVELS } from '../../config/schema.ts';
import { readUserConfig } from '../../config/settings.ts';
import { LOCAL } from '../../device/registry/device.ts';
import { listDevices } from '../../device/registry/registry.ts';

/** What completion offers. */
export interface Candidate {
  word: string;
  description: string;
}

export function plain(words: readonly string[] = []): Candidate[] {
  return words.map((word) => ({ word, description: '' }));
}

export function deviceIds(): string[] {
  return [...listDevices().map(({ id }) => id), LOCAL];
}

export function profileNames(): string[] {
  return Object.keys(readUserConfig().profiles ?? {});
}

/** The values that a flag can take here, by the name of the flag. */
export const FLAG_VALUES: Record<string, () => readonly string[]> = {
  device: deviceIds,
  devices: deviceIds,
  provider: () => PROVIDER_NAMES,
  thinking: () => THINKING_LEVELS,
  'permission-mode': () => MODES,
  profile: profileNames,
  model: profileNames,
  fallback: profileNames,
};
