// The device list as OpenSSH's own files: a section for each device, and its pinned key under a name of its own.
import { OWN_HEADING } from '../ssh/config-file.ts';
import { type Device, foldId } from '../registry/device.ts';
import { fingerprintOf } from '../ssh/known-hosts.ts';
import { pinOf, placeOf } from '../ssh/pins.ts';
import type { Hop, Route } from '../ssh/route.ts';

export interface RoutedDevice {
  device: Device;
  route: Route;
}

/** Whole public keys, by fingerprint. A pin is only a fingerprint, which ssh cannot use. */
export type PublicKeys = Map<string, Buffer>;

export function hopsOf({ jumps, board }: Route): Hop[] {
  return [...jumps, board];
}

/** No id has a `+`, so a jump host's name is never a device's. */
function nameOf({ device, route }: RoutedDevice, hop: Hop): string {
  return hop.isBoard ? device.id : `${device.id}+jump${route.jumps.indexOf(hop) + 1}`;
}

function keyAliasOf(routed: RoutedDevice, hop: Hop): string {
  return `moss.${foldId(nameOf(routed, hop))}`;
}

function quoted(text: string): string {
  return /[\s"'#\\]/.test(text) ? `"${text.replaceAll(/["\\]/g, '\\$&')}"` : text;
}

/** ssh would read a `%` as the start of a token. */
function literal(text: string): string {
  return text.replaceAll('%', '%%');
}

/** Every way to the host is stated, so that the user's `Host *` cannot send ssh another way than moss goes. */
function sectionOf(routed: RoutedDevice, hop: Hop, knownHosts: string, sharesAddress: boolean): string {
  const name = nameOf(routed, hop);
  const hops = hopsOf(routed.route);
  const previous = hops[hops.indexOf(hop) - 1];
  const hasOwnAgent =
    hop.agentSocket !== (process.env.SSH_AUTH_SOCK || undefined) && process.platform !== 'win32';
  const lines = [
    `HostName ${literal(hop.host)}`,
    `Port ${hop.port}`,
    `User ${quoted(hop.user)}`,
    previous
      ? `ProxyJump ${nameOf(routed, previous)}`
      : `ProxyCommand ${literal(hop.proxyCommand ?? 'none')}`,
    ...(hop.hasNamedKeys ? hop.keyFiles.map((path) => `IdentityFile ${quoted(literal(path))}`) : []),
    ...(hop.usesFilesOnly ? ['IdentitiesOnly yes'] : []),
    ...(hasOwnAgent ? [`IdentityAgent ${quoted(literal(hop.agentSocket ?? 'none'))}`] : []),
    `HostKeyAlias ${keyAliasOf(routed, hop)}`,
    `UserKnownHostsFile ${quoted(literal(knownHosts))}`,
    'StrictHostKeyChecking yes',
    'CheckHostIP no',
    'UpdateHostKeys no',
    // A shared connection is found by its address, and could be the other board's.
    ...(sharesAddress ? ['ControlPath none'] : []),
  ];
  return [`Host ${[...new Set([name, name.toLowerCase()])].join(' ')}`, ...lines].join('\n  ');
}

export function configText(all: RoutedDevice[], knownHosts: string): string {
  const places = all.map(({ route }) => placeOf(route.board));
  const isShared = (place: string): boolean => places.indexOf(place) !== places.lastIndexOf(place);
  const sections = all.flatMap((routed) =>
    hopsOf(routed.route).map((hop) => sectionOf(routed, hop, knownHosts, isShared(placeOf(hop)))),
  );
  return `${[OWN_HEADING, ...sections].join('\n\n')}\n`;
}

export function pinnedKey(device: Device, hop: Hop, keys: PublicKeys): Buffer | undefined {
  return keys.get(pinOf(device, hop)?.fingerprint ?? '');
}

/** Holds only keys that are pinned now. */
export function knownHostsText(all: RoutedDevice[], keys: PublicKeys): string {
  const lines = all.flatMap((routed) =>
    hopsOf(routed.route).flatMap((hop) => {
      const key = pinnedKey(routed.device, hop, keys);
      if (!key) return [];
      const type = key.toString('latin1', 4, 4 + key.readUInt32BE());
      return `${keyAliasOf(routed, hop)} ${type} ${key.toString('base64')}\n`;
    }),
  );
  return lines.join('');
}

export function keysIn(knownHosts: string): PublicKeys {
  const keys = knownHosts.split('\n').map((line) => Buffer.from(line.split(' ')[2] ?? '', 'base64'));
  return new Map(keys.map((key) => [fingerprintOf(key), key]));
}

/** The line for the top of ~/.ssh/config. */
export function includeLine(path: string): string {
  return `Include ${quoted(process.platform === 'win32' ? path.replaceAll('\\', '/') : path)}`;
}
