// The way to a device: its jump hosts, then the board, each with what ~/.ssh/config adds.
import { createHash } from 'node:crypto';
import { homedir, hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { Exit, MossError } from '../../../shared/error.ts';
import type { Device } from '../registry/device.ts';
import { type Address, parseAddress } from './address.ts';
import { expandHome, type HostSettings, settingsFor, sshDir } from './config.ts';

const MOST_HOPS = 8;
const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];
const DEFAULT_KNOWN_HOSTS = ['known_hosts', 'known_hosts2'];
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

/** In one pass, so that what a token or a variable stands for is not read again. */
function expand(text: string, tokens: Record<string, string>, variables: NodeJS.ProcessEnv = {}): string {
  return text.replaceAll(
    /%(.)|\$\{(\w+)\}/g,
    (whole, letter?: string, name?: string) => (letter ? tokens[letter] : variables[name ?? '']) ?? whole,
  );
}

/** What ssh_config(5) lists under TOKENS. */
function tokensFor(
  { host, port, user }: Required<Address>,
  alias: string,
  keyAlias = alias,
): Record<string, string> {
  const [h, l, { username, uid }] = [host.includes(':') ? host : host.toLowerCase(), hostname(), userInfo()];
  const C = createHash('sha1').update(`${l}${h}${port}${user}`).digest('hex');
  const local = { d: homedir(), i: String(uid), l, L: l.replace(/\..*/, ''), u: username };
  return { '%': '%', C, h, k: keyAlias, n: alias, p: String(port), r: user, ...local };
}

function unlessNone(value: string | undefined): string | undefined {
  return value?.toLowerCase() === 'none' ? undefined : value;
}

function agentSocketFrom(setting = 'SSH_AUTH_SOCK'): string | undefined {
  if (setting !== 'SSH_AUTH_SOCK') return /^\$\w+$/.test(setting) ? process.env[setting.slice(1)] : setting;
  const windowsAgent = process.platform === 'win32' ? String.raw`\\.\pipe\openssh-ssh-agent` : undefined;
  return process.env.SSH_AUTH_SOCK || windowsAgent;
}

function portFrom(text: string, alias: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535) return Number(text);
  throw new MossError(Exit.config, `${join(sshDir(), 'config')} gives ${alias} the port "${text}".`, {
    next: 'Make it a number from 1 to 65535.',
  });
}

function hopFor(alias: string, settings: HostSettings, board?: Device): Hop {
  const first = (name: string): string | undefined => settings.get(name)?.[0];
  const [host = alias, user = ''] = [first('hostname'), first('user')];
  const port = portFrom(first('port') ?? '22', alias);
  const tokens = tokensFor({ host, port, user }, alias, first('hostkeyalias')?.toLowerCase());
  const toPath = (text: string): string => expandHome(expand(text, tokens, process.env));
  const pathsOf = (name: string): string[] | undefined => settings.get(name)?.filter(unlessNone).map(toPath);
  const named = board?.key === undefined ? pathsOf('identityfile') : [expandHome(board.key)];
  const agentSocket = unlessNone(agentSocketFrom(first('identityagent')));
  const proxyCommand = unlessNone(first('proxycommand'));
  return {
    host,
    port,
    user,
    isBoard: board !== undefined,
    keyFiles: named ?? DEFAULT_KEYS.map((name) => join(sshDir(), name)),
    hasNamedKeys: named !== undefined,
    usesFilesOnly: board?.key !== undefined || /^(yes|true)$/i.test(first('identitiesonly') ?? ''),
    agentSocket: agentSocket && toPath(agentSocket),
    knownHostsFiles: pathsOf('userknownhostsfile') ?? DEFAULT_KNOWN_HOSTS.map((name) => join(sshDir(), name)),
    knownAs: first('hostkeyalias') ?? (port === 22 ? host : `[${host}]:${port}`),
    proxyCommand: proxyCommand && expand(proxyCommand, tokens),
  };
}

export interface Route {
  jumps: Hop[];
  board: Hop;
}

/** A ProxyJump takes these tokens only. */
function jumpIn(settings: HostSettings, n: string): string | undefined {
  const first = (name: string): string | undefined => settings.get(name)?.[0];
  const [h = n, p = '22', r = '', jump] = ['hostname', 'port', 'user', 'proxyjump'].map(first);
  return jump && expand(jump, { '%': '%', h, n, p, r });
}

function jumpsTo(host: string, written: string | undefined, depth: number): Hop[] {
  if (depth > MOST_HOPS) {
    throw new MossError(Exit.config, `The jump hosts on the way to ${host} go round in a circle.`, {
      next: `Give the first of them "ProxyJump none" in ${join(sshDir(), 'config')}.`,
    });
  }
  return (unlessNone(written)?.split(',') ?? []).map(parseAddress).flatMap((jump, index) => {
    const settings = settingsFor(jump);
    // As in OpenSSH, only the first jump host may have a way of its own to be reached.
    const earlier = index === 0 ? jumpsTo(jump.host, jumpIn(settings, jump.host), depth + 1) : [];
    return [...earlier, hopFor(jump.host, settings)];
  });
}

export function routeTo(device: Device): Route {
  const settings = settingsFor(device, device.kind === 'rdk' ? RDK_USER : undefined);
  return {
    jumps: jumpsTo(device.host, device.jump ?? jumpIn(settings, device.host), 0),
    board: hopFor(device.host, settings, device),
  };
}
