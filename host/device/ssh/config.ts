// ~/.ssh/config, as far as it says where a host is and how to log in. A test holds it to `ssh -G`.
import { homedir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { Exit, MossError } from '../../../shared/error.ts';
import { fitsWildcards } from '../../../shared/wildcards.ts';
import type { Address } from './address.ts';
import { badLine, type ConfigLine, filesMatching, linesOf } from './config-file.ts';

/** OpenSSH's own limit. */
const DEEPEST_INCLUDE = 16;

/** The words of each setting, by its name in lower case. `hostname` is always there, with `%h` filled in. */
export type HostSettings = Map<string, string[]>;

interface Reading {
  alias: string;
  /** What `Host` lines are held against: the alias, and in the final pass the host's real name. */
  host: string;
  usualUser: string;
  settings: HostSettings;
  isFinal: boolean;
  wantsFinal: boolean;
}

export function sshDir(): string {
  return join(homedir(), '.ssh');
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}

/** One pattern must fit, and none that begins with `!`. */
export function fitsPatterns(patterns: string[], name: string): boolean {
  const fitting = patterns.filter((pattern) => fitsWildcards(pattern.replace(/^!/, ''), name));
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith('!'));
}

function hostNameOf({ settings, host, isFinal }: Reading): string {
  if (isFinal) return host;
  const [written = '%h'] = settings.get('hostname') ?? [];
  return written.replaceAll(/%([%h])/g, (_, letter) => (letter === 'h' ? host : '%'));
}

/** Undefined where moss cannot tell. `exec` would run a command with this process's secrets. */
function meets(criterion: string, list: string, reading: Reading): boolean | undefined {
  const { alias, settings, usualUser } = reading;
  const [patterns, folded] = [list.split(','), list.toLowerCase().split(',')];
  if (criterion === 'host') return fitsPatterns(folded, hostNameOf(reading).toLowerCase());
  if (criterion === 'originalhost') return fitsPatterns(folded, alias.toLowerCase());
  if (criterion === 'user') return fitsPatterns(patterns, settings.get('user')?.[0] ?? usualUser);
  if (criterion === 'localuser') return fitsPatterns(patterns, userInfo().username);
  if (criterion === 'tagged') return fitsPatterns(patterns, settings.get('tag')?.[0] ?? '');
  return undefined;
}

function matches({ words, where }: ConfigLine, reading: Reading): boolean {
  const left = words
    .flatMap((word) => /^(!?[a-z]+)=(.+)$/is.exec(word)?.slice(1) ?? word)
    .filter((word) => word !== '=');
  let isMet = true;
  for (let word; (word = left.shift()?.toLowerCase()) !== undefined;) {
    const criterion = word.replace(/^!/, '');
    let holds: boolean | undefined = criterion === 'all' || reading.isFinal;
    if (criterion === 'final') reading.wantsFinal = true;
    if (!['all', 'canonical', 'final'].includes(criterion)) {
      const list = left.shift();
      if (list === undefined) throw badLine(where, `"Match ${criterion}" needs a value`);
      holds = meets(criterion, list, reading);
    }
    if (holds !== (word === criterion)) isMet = false;
  }
  return isMet;
}

/** The first value of a setting stands. Key files add up, and of a jump and a proxy command the first stands. */
function set({ keyword, words, rest }: ConfigLine, settings: HostSettings): void {
  if (words.length === 0) return;
  if (keyword === 'identityfile') {
    settings.set(keyword, [...new Set([...(settings.get(keyword) ?? []), ...words.slice(0, 1)])]);
  } else if (keyword === 'proxyjump') {
    if (!settings.has(keyword) && !settings.has('proxycommand')) settings.set(keyword, [words.join('')]);
  } else if (keyword === 'proxycommand') {
    const [jump = 'none'] = settings.get('proxyjump') ?? [];
    if (!settings.has(keyword) && jump.toLowerCase() === 'none') settings.set(keyword, [rest]);
  } else if (!settings.has(keyword)) settings.set(keyword, words);
}

/** A file that is included from a section which does not apply sets nothing, but may still ask for a final pass. */
function read(path: string, reading: Reading, mayApply: boolean, depth: number): void {
  if (depth > DEEPEST_INCLUDE) {
    throw new MossError(Exit.config, `The files in ${sshDir()} include one another without end.`, {
      next: 'Correct their Include lines.',
    });
  }
  let applies = mayApply;
  for (const line of linesOf(path)) {
    if (line.keyword === 'host') applies = fitsPatterns(line.words, reading.host) && mayApply;
    else if (line.keyword === 'match') applies = matches(line, reading) && mayApply;
    else if (line.keyword === 'include') {
      const files = line.words.flatMap((pattern) => filesMatching(resolve(sshDir(), expandHome(pattern))));
      for (const file of files) read(file, reading, applies, depth + 1);
    } else if (applies) set(line, reading.settings);
  }
}

/** The address's own user and port come first, as on ssh's command line. */
export function settingsFor({ host, user, port }: Address, usualUser = userInfo().username): HostSettings {
  const settings: HostSettings = new Map();
  if (user !== undefined) settings.set('user', [user]);
  if (port !== undefined) settings.set('port', [String(port)]);
  const reading = { alias: host, host, usualUser, settings, isFinal: false, wantsFinal: false };
  const path = join(sshDir(), 'config');
  read(path, reading, true, 0);
  const hostName = hostNameOf(reading);
  settings.set('hostname', [hostName]);
  if (reading.wantsFinal || /^(yes|true|always)$/i.test(settings.get('canonicalizehostname')?.[0] ?? ''))
    read(path, { ...reading, host: hostName.toLowerCase(), isFinal: true }, true, 0);
  if (!settings.has('user')) settings.set('user', [usualUser]);
  return settings;
}
