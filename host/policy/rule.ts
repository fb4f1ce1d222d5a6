// Permission rules: `tool`, `tool(pattern)` or, for one board, `device_exec@rdk-01(pattern)`.
import { matcherFor } from '../../shared/globs.ts';
import { posix } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { didYouMean, nearest } from '../../shared/spelling.ts';
import type { Effect } from './effect.ts';
import { fitsWildcards } from './paths.ts';
import type { Place } from './shell/step.ts';
import { EFFECT_OF, mossName, TOOLS } from './tools.ts';
import { driveOf, isOnWindows, posixPath } from './windows-paths.ts';

export interface Rule {
  /** As the user wrote it. */
  text: string;
  /** May hold `*`. */
  tool: string;
  device: string | undefined;
  pattern: string | undefined;
}

function badRule(text: string, why: string): MossError {
  return new MossError(Exit.config, `The permission rule "${text}" ${why}`, {
    next: 'Write it like exec(npm run *), read_file(./.env) or device_exec@rdk-01(reboot).',
  });
}

export function parseRule(written: string): Rule {
  // A Chinese input method types full-width brackets.
  const text = written
    .trim()
    .replace(/^([^(]*?)（/, '$1(')
    .replace(/）$/, ')');
  const [, name, device, inner] =
    /^(mcp__[\p{L}\p{N}_*.-]+|[\w*.-]+)(?:@([^\s()]+))?\s*(?:\((.*)\))?$/su.exec(text) ?? [];
  if (name === undefined) throw badRule(text, 'is not a tool name followed by a pattern in brackets.');
  // Rules can be pasted from Claude Code's settings.
  const tool = EFFECT_OF.has(mossName(name)) ? mossName(name) : name.toLowerCase();
  let pattern = inner?.trim();
  if (pattern === '') throw badRule(text, 'has empty brackets.');
  // A mistyped deny rule would otherwise protect nothing, and say nothing.
  if (pattern !== undefined && !EFFECT_OF.has(tool)) {
    const names = [...EFFECT_OF.keys()];
    throw badRule(text, `has a pattern, which only ${names.join(', ')} take.${didYouMean(tool, names)}`);
  }
  if (device !== undefined && !tool.startsWith('device_'))
    throw badRule(text, 'names a device, but no device tool.');

  if (tool === 'web_fetch') pattern = pattern?.replace(/^domain:/, '');
  return { text, tool, device, pattern };
}

/** A deny or ask rule. A plugin's tool may have any name, so only a near miss of one of moss's own is refused. */
export function parseRestriction(written: string): Rule {
  const rule = parseRule(written);
  const names = TOOLS.flatMap(({ name, claudeName = [] }) => [name, claudeName].flat());
  const meant = rule.tool.includes('*') ? undefined : nearest(rule.tool, names);
  if (meant === undefined || TOOLS.some(({ name }) => name === mossName(rule.tool))) return rule;
  throw new MossError(
    Exit.config,
    `The permission rule "${rule.text}" names no tool. Did you mean "${meant}"?`,
    {
      next: `Mend the name. For a tool of your own that is called so, write ${rule.tool}*.`,
    },
  );
}

export function namesTool(rule: Rule, tool: string): boolean {
  // `LS` names list_dir, and still names a plugin's own tool `ls`.
  if (mossName(rule.tool) === tool) return true;
  // `mcp__github` is all of that server's tools.
  const isServer = /^mcp__(?!.*__)/.test(rule.tool);
  return [rule.tool, ...(isServer ? [`${rule.tool}__*`] : [])].some((name) =>
    fitsWildcards(tool.toLowerCase(), name),
  );
}

/** Whether the rule is about this kind of effect, on this device. Its pattern is left to the caller. */
export function concerns(rule: Rule, tool: string, kind: Effect['kind'], device?: string): boolean {
  if (rule.device !== undefined && !fitsWildcards(device?.toLowerCase() ?? '', rule.device.toLowerCase()))
    return false;
  return EFFECT_OF.get(rule.tool) === kind || (rule.pattern === undefined && namesTool(rule, tool));
}

/** `*` is any text, `\*` a star. `npm test *` and `npm test:*` cover `npm test` with any arguments or none. */
export function fitsCommand({ pattern = '*' }: Rule, command: string, home: string): boolean {
  const plain = (text: string): string =>
    (isOnWindows(home) ? text.toLowerCase().replaceAll(/\\(?!\*)/g, '/') : text)
      .replaceAll(/["']/g, '')
      .replaceAll(/\s+/g, ' ');
  const atHome = (text: string): string => text.replaceAll(/(?<=^| )(~|\$HOME)(?=[/ ]|$)/g, () => home);
  const wanted = atHome(plain(pattern)).replaceAll('\\*', '\0');
  const text = atHome(plain(command)).replaceAll('*', '\0');
  const head = /^(.*)[ :]\*$/s.exec(wanted)?.[1];
  return [wanted, ...(head ? [head, `${head} *`] : [])].some((form) => fitsWildcards(text, form));
}

/** The pattern that fits this command and no other. */
export function exactCommand(command: string): string {
  return command.replaceAll('*', '\\*');
}

export function exactPath(path: string): string {
  return path.replaceAll(/[*?[\]{}()!+@|]/g, '\\$&');
}

/** Backslashes divide folders, unless the pattern has forward slashes and they escape a bracket or the like. */
function windowsPattern(written: string, { cwd }: Place): string {
  const slashed = written.includes('/')
    ? written.replaceAll(/\\(?![[\]{}()!+@])/g, '/')
    : posixPath(written).replaceAll('\\', '/').replaceAll(/[()]/g, '\\$&');
  const pattern = slashed.replace(/^%USERPROFILE%/i, '~').replace(/^(?=[a-z]:)/i, '/');
  return pattern.startsWith('/') && !isOnWindows(pattern) ? driveOf(cwd) + pattern : pattern;
}

/** As in .gitignore, a bare name fits at any depth. */
export function globOf(written: string, place: Place): string {
  const pattern = isOnWindows(place.cwd) ? windowsPattern(written, place) : written;
  const [, home, rest = ''] = /^(~(?:\/|$))?(.*)$/s.exec(pattern) ?? [];
  const isBareName = !home && !/\/./.test(rest) && !/^(\.\.?\/?|\/)$/.test(rest);
  return posix.resolve(exactPath(home ? place.home : place.cwd), isBareName ? `**/${rest}` : rest);
}

/** A folder covers what is in it. */
export function fitsPath({ pattern }: Rule, path: string, place: Place, ignoresCase = false): boolean {
  if (pattern === undefined) return true;
  const glob = globOf(pattern, place);
  return matcherFor([glob, posix.join(glob, '**')], {
    dot: true,
    nocase: ignoresCase || isOnWindows(place.cwd),
  })(path);
}

/** A pattern is a host, with or without its port, or a whole URL. */
export function fitsUrl({ pattern = '*' }: Rule, url: URL): boolean {
  if (pattern.includes('://')) return fitsWildcards(url.href, pattern) || url.origin === pattern;
  return [url.host, url.hostname.replace(/\.$/, '')].some((host) =>
    fitsWildcards(host, pattern.toLowerCase()),
  );
}
