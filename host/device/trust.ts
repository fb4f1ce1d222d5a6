// Replaces a device's pinned host keys with those that its hosts show now.
import { Exit, MossError } from '../../shared/error.ts';
import { type LinkOptions, Refusal } from './link.ts';
import { findDevice, updateDevice } from './registry.ts';
import { Dialler } from './ssh/dialler.ts';
import { expectedKeys, type HostKeyGuard, nameOf, pinOf, refuseRevoked, withPin } from './ssh/pins.ts';

export interface TrustedKey {
  host: string;
  /** Undefined at first contact. */
  before: string | undefined;
  now: string;
}

/**
 * With `hostKey`, only that key is accepted as new. Otherwise a person, if there is one, confirms each change.
 * The board is sent no credential.
 */
export async function trustDevice(
  id: string,
  options: LinkOptions & { hostKey?: string },
): Promise<TrustedKey[]> {
  const { hostKey, prompt, signal } = options;
  const device = findDevice(id);
  const trusted: TrustedKey[] = [];
  const guard: HostKeyGuard = {
    expected: (hop) =>
      hop.isBoard && hostKey !== undefined ? [{ fingerprint: hostKey }] : expectedKeys(device, hop),
    async admit(hop, shown) {
      refuseRevoked(device, hop, shown);
      const [host, now, expected] = [nameOf(device, hop), shown.fingerprint, expectedKeys(device, hop)];
      const before = (expected.find(({ fingerprint }) => fingerprint === now) ?? expected[0])?.fingerprint;
      const hasChanged = before !== undefined && before !== now;
      if (hostKey !== undefined && now !== hostKey && (hop.isBoard || hasChanged)) {
        throw new Refusal(
          `${host} shows the key ${now}, not ${hostKey}. Its pin is unchanged.`,
          'Check the address and the fingerprint.',
        );
      }
      const question = `${host}\n  had    ${before}\n  shows  ${now}\nTrust the new key?`;
      if (hasChanged && hostKey === undefined && prompt && !(await prompt.confirm(question, signal))) {
        throw new MossError(Exit.device, `The new key of ${host} is not trusted.`);
      }
      if (pinOf(device, hop)?.fingerprint !== now) {
        await updateDevice(id, (stored) => ({ ...withPin(stored, hop, shown), lastSeen: undefined }));
      }
      trusted.push({ host, before, now });
    },
  };
  await new Dialler(device, options, { guard }).knock();
  return trusted;
}
