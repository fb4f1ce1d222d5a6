// ~/.ssh/config, as far as it says where a host is and how to log in.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, parse as parsePath, resolve } from 'node:path';
import SSHConfig, { glob, type Line, LineType } from 'ssh-config';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { readTextFile } from '../../config/json-file.ts';

/** OpenSSH's own limit. */
const DEEPEST_INCLUDE = 16;

/** The words of each setting, by its name in lower case. */
export type HostSettings = Map<string, string[]>;

export function sshDir(): string {
  return join(homedir(), '.ssh');
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}

function filesMatching(pattern: string): string[] {
  const { root } = parsePath(pattern);
  let paths = [root];
  for (const part of pattern.slice(root.length).split(/[/\\]/)) {
    paths = paths.flatMap((folder) => {
      if (!/[*?]/.test(part)) return join(folder, part);
      if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
      const names = readdirSync(folder).filter((name) => !name.startsWith('.') && glob(part, name));
      return names.toSorted().map((name) => join(folder, name));
    });
  }
  return paths.filter((path) => existsSync(path) && statSync(path).isFile());
}

function parseFile(path: string): SSHConfig {
  const text = readTextFile(path) ?? '';
  try {
    return SSHConfig.parse(text.replaceAll('\r\n', '\n'));
  } catch (error) {
    throw new MossError(Exit.config, `Cannot read ${path}: ${messageOf(error)}`, {
      next: 'Correct the file.',
    });
  }
}

function configOf(lines: Line[]): SSHConfig {
  const config = new SSHConfig();
  config.push(...lines);
  return config;
}

/** `Match exec` would run a command with this process's secrets, so it never matches. */
function compute(lines: Line[], alias: string): Record<string, string | string[]> {
  return configOf(lines).compute({ Host: alias }, { ignoreCase: true, matchExec: false });
}

/** The library leaves `Include` alone. One inside a section counts only where that section applies. */
function withIncludes(lines: Line[], alias: string, depth: number): Line[] {
  if (depth > DEEPEST_INCLUDE) {
    throw new MossError(Exit.config, `The files in ${sshDir()} include one another without end.`, {
      next: 'Correct their Include lines.',
    });
  }
  return lines.flatMap((line): Line[] => {
    if (line.type !== LineType.DIRECTIVE) return [];
    if (!('include' in compute([line], alias))) return [line];
    if ('config' in line) return withIncludes([...line.config], alias, depth);
    const patterns = typeof line.value === 'string' ? [line.value] : line.value.map(({ val }) => val);
    return patterns
      .flatMap((pattern) => filesMatching(resolve(sshDir(), expandHome(pattern))))
      .flatMap((path) => withIncludes([...parseFile(path)], alias, depth + 1));
  });
}

export function settingsFor(alias: string): HostSettings {
  const lines = withIncludes([...parseFile(join(sshDir(), 'config'))], alias, 0);
  return new Map(Object.entries(compute(lines, alias)).map(([name, value]) => [name, [value].flat()]));
}
