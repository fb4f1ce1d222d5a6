// Replaces a device's pinned host keys with those that its hosts show now.
import { Exit, MossError } from '../../../shared/error.ts';
import { closeHeldLinks } from '../../device/link/held/manage.ts';
import { type LinkOptions, Refusal } from '../../device/link/link.ts';
import { findDevice, updateDevice } from '../../device/registry/registry.ts';
import { Dialler } from '../../device/ssh/dialler.ts';
import {
  expectedKeys,
  type HostKeyGuard,
  nameOf,
  pinOf,
  refuseRevoked,
  withPin,
} from '../../device/ssh/pins.ts';

export interface TrustedKey {
  host: string;
  /** Undefined at first contact. */
  before: string | undefined;
  now: string;
}

/** A script must name the key that it expects, since nobody is there to check the fingerprint. */
async function confirmChange(
  id: string,
  { host, before, now }: TrustedKey,
  options: LinkOptions,
): Promise<void> {
  const change = `${host}\n  had    ${before}\n  shows  ${now}`;
  if (!options.prompt) {
    throw new Refusal(
      `${change}\nThere is no terminal in which to confirm that, so its pin is unchanged.`,
      `Read the fingerprint on that machine (ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub), then: moss device trust ${id} --host-key SHA256:…`,
    );
  }
  if (await options.prompt.confirm(`${change}\nTrust the new key?`, options.signal)) return;
  throw new MossError(Exit.device, `The new key of ${host} is not trusted.`);
}

/**
 * With `hostKey`, only that key is accepted as new, for the board or for one of its jump hosts. Otherwise a
 * person confirms each change. The board is sent no credential.
 */
export async function trustDevice(
  id: string,
  options: LinkOptions & { hostKey?: string },
): Promise<TrustedKey[]> {
  let { hostKey } = options;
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
      if (hasChanged && hostKey === undefined) await confirmChange(device.id, { host, before, now }, options);
      else if (hasChanged) hostKey = undefined;
      if (pinOf(device, hop)?.fingerprint !== now) {
        await updateDevice(id, (stored) => ({ ...withPin(stored, hop, shown), lastSeen: undefined }));
      }
      trusted.push({ host, before, now });
    },
  };
  // Whoever runs this doubts the host, so the next command looks at its key afresh.
  await closeHeldLinks(device.id);
  await new Dialler(device, options, { guard }).knock();
  return trusted;
}
