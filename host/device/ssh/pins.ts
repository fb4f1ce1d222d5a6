// Whether the key that a host shows is the one it should have. This is settled before any credential is sent.
import type { Device } from '../registry/device.ts';
import { type LinkOptions, Refusal } from '../link/link.ts';
import { updateDevice } from '../registry/registry.ts';
import { formatAddress } from './address.ts';
import { type HostKey, knownKeys } from './known-hosts.ts';
import type { Hop } from './route.ts';

/** A host has a key of each type. Only one given by `--host-key` is of a type not yet known. */
type Pin = NonNullable<Device['hostKey']>;

export interface HostKeyGuard {
  /** The keys that this host may show. None at first contact. */
  expected(hop: Hop): Pin[];
  /** Resolves if the login may go ahead. */
  admit(hop: Hop, shown: HostKey): Promise<void>;
}

export function placeOf({ host, port }: Hop): string {
  return formatAddress({ host, port });
}

export function nameOf(device: Device, hop: Hop): string {
  return hop.isBoard ? `${device.id} (${placeOf(hop)})` : `${device.id}'s jump host ${placeOf(hop)}`;
}

export function pinOf(device: Device, hop: Hop): Pin | undefined {
  return hop.isBoard ? device.hostKey : device.jumpKeys?.[placeOf(hop)];
}

export function withPin(device: Device, hop: Hop, key: HostKey): Device {
  return hop.isBoard
    ? { ...device, hostKey: key }
    : { ...device, jumpKeys: { ...device.jumpKeys, [placeOf(hop)]: key } };
}

export function refuseRevoked(device: Device, hop: Hop, shown: HostKey): void {
  const revoked = knownKeys(hop.knownHostsFiles, hop.knownAs).find(
    (key) => key.isRevoked && key.fingerprint === shown.fingerprint,
  );
  if (!revoked) return;
  throw new Refusal(
    `The host key of ${nameOf(device, hop)} is revoked in ${revoked.where}.`,
    'Give that host a new key.',
  );
}

/** A pinned key wins over known_hosts, whose entry for this address may belong to another board. */
export function expectedKeys(device: Device, hop: Hop): (Pin & { where: string })[] {
  const pin = pinOf(device, hop);
  if (pin) return [{ ...pin, where: 'pinned' }];
  return knownKeys(hop.knownHostsFiles, hop.knownAs).filter((key) => !key.isRevoked);
}

function refuseChanged(device: Device, hop: Hop, shown: HostKey): void {
  const expected = expectedKeys(device, hop);
  if (expected.length === 0 || expected.some((key) => key.fingerprint === shown.fingerprint)) return;
  const lines = [
    `The host key of ${nameOf(device, hop)} has changed. No credential was sent.`,
    ...expected.map((key) => `  expected ${key.fingerprint} (${key.where})`),
    `  found    ${shown.fingerprint}`,
    'It was reflashed, another board has its address, or somebody is in between.',
  ];
  throw new Refusal(lines.join('\n'), `If you know why: moss device trust ${device.id}`);
}

/** Pins each key at first contact, and refuses any other from then on. */
export function pinningGuard(registered: Device, { onProgress }: LinkOptions): HostKeyGuard {
  let device = registered;
  return {
    expected: (hop) => expectedKeys(device, hop),
    async admit(hop, shown) {
      refuseRevoked(device, hop, shown);
      refuseChanged(device, hop, shown);
      if (pinOf(device, hop)?.type !== undefined) return;
      await updateDevice(device.id, (stored) => {
        // Another process may have made first contact meanwhile.
        refuseChanged(stored, hop, shown);
        return withPin(stored, hop, shown);
      });
      device = withPin(device, hop, shown);
      const text = `Pinned the host key of ${nameOf(device, hop)}: ${shown.fingerprint}`;
      onProgress?.({ kind: 'notice', text });
    },
  };
}
