// The way to a device: its jump hosts, then the board, each with what ~/.ssh/config adds.
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { Exit, MossError } from '../../../shared/error.ts';
import type { Device } from '../registry/device.ts';
import { type Address, parseAddress } from './address.ts';
import { expandHome, type HostSettings, settingsFor, sshDir } from './config.ts';

const MOST_HOPS = 8;
const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];
const RDK_USER = 'sunrise';

export interface Hop extends Required<Address> {
  isBoard: boolean;
  keyFiles: string[];
  /** Whether the files were named, and are not just the usual ones. */
  hasNamedKeys: boolean;
  /** Whether the ssh-agent's other keys stay unused. */
  usesFilesOnly: boolean;
  agentSocket: string | undefined;
  knownHostsFiles: string[];
  /** What known_hosts calls this host. */
  knownAs: string;
  proxyCommand: string | undefined;
}

function expandTokens(text: string, tokens: Record<string, string>): string {
  return text.replaceAll(/%(.)/g, (whole, letter: string) =>
    letter === '%' ? '%' : (tokens[letter] ?? whole),
  );
}

function unlessNone(value: string | undefined): string | undefined {
  return value?.toLowerCase() === 'none' ? undefined : value;
}

function agentSocketFrom(setting = 'SSH_AUTH_SOCK'): string | undefined {
  if (setting !== 'SSH_AUTH_SOCK') return setting.startsWith('$') ? process.env[setting.slice(1)] : setting;
  const windowsAgent = process.platform === 'win32' ? String.raw`\\.\pipe\openssh-ssh-agent` : undefined;
  return process.env.SSH_AUTH_SOCK || windowsAgent;
}

function portFrom(text: string, alias: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535) return Number(text);
  throw new MossError(Exit.config, `${join(sshDir(), 'config')} gives ${alias} the port "${text}".`, {
    next: 'Make it a number from 1 to 65535.',
  });
}

function hopFor(address: Address, settings: HostSettings, board?: Device): Hop {
  const first = (name: string): string | undefined => settings.get(name)?.[0];
  const host = expandTokens(first('hostname') ?? '%h', { h: address.host });
  const port = address.port ?? portFrom(first('port') ?? '22', address.host);
  const user = address.user ?? first('user') ?? (board?.kind === 'rdk' ? RDK_USER : userInfo().username);
  const tokens = { h: host, n: address.host, p: String(port), r: user, d: homedir() };
  const toPath = (text: string): string => expandHome(expandTokens(text, tokens));
  const named =
    board?.key === undefined ? settings.get('identityfile')?.map(toPath) : [expandHome(board.key)];
  const agentSocket = unlessNone(agentSocketFrom(first('identityagent')));
  const proxyCommand = unlessNone(first('proxycommand'));
  return {
    host,
    port,
    user,
    isBoard: board !== undefined,
    keyFiles: named ?? DEFAULT_KEYS.map((name) => join(sshDir(), name)),
    hasNamedKeys: named !== undefined,
    usesFilesOnly: board?.key !== undefined || first('identitiesonly')?.toLowerCase() === 'yes',
    agentSocket: agentSocket && toPath(agentSocket),
    knownHostsFiles: (settings.get('userknownhostsfile') ?? ['~/.ssh/known_hosts']).map(toPath),
    knownAs: first('hostkeyalias') ?? (port === 22 ? host : `[${host}]:${port}`),
    proxyCommand: proxyCommand && expandTokens(proxyCommand, tokens),
  };
}

export interface Route {
  jumps: Hop[];
  board: Hop;
}

function jumpsTo(host: string, written: string | undefined, depth: number): Hop[] {
  if (depth > MOST_HOPS) {
    throw new MossError(Exit.config, `The jump hosts on the way to ${host} go round in a circle.`, {
      next: `Give the first of them "ProxyJump none" in ${join(sshDir(), 'config')}.`,
    });
  }
  return (unlessNone(written)?.split(',') ?? []).map(parseAddress).flatMap((jump, index) => {
    const settings = settingsFor(jump.host);
    // As in OpenSSH, only the first jump host may have a way of its own to be reached.
    const earlier = index === 0 ? jumpsTo(jump.host, settings.get('proxyjump')?.join(''), depth + 1) : [];
    return [...earlier, hopFor(jump, settings)];
  });
}

export function routeTo(device: Device): Route {
  const settings = settingsFor(device.host);
  return {
    jumps: jumpsTo(device.host, device.jump ?? settings.get('proxyjump')?.join(''), 0),
    board: hopFor(device, settings, device),
  };
}
