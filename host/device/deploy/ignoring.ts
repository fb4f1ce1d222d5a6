// Which files stay home. Ignore files apply as in git: the nearest one with an opinion decides.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { hasCode } from '../../../shared/error.ts';
import { decodeText } from '../../../shared/text.ts';

/** Of two files in one folder, the later wins. */
const IGNORE_FILES = ['.gitignore', '.mossignore'];

const PRIVATE_NAME = /^\.(git|moss|env(\..*)?)$/i;

export type IgnoreReason = 'private' | 'ignored';

/** The ignore files of one folder. */
interface Layer {
  /** Turns a path relative to the build into one relative to that folder. */
  locate: (path: string) => string;
  patterns: Ignore;
  /** What its .mossignore asks for by a private name. A wide pattern such as `!*` releases no secret. */
  named: Ignore;
}

/** Nearest first. */
export type Rules = readonly Layer[];

function linesOf(file: string): string[] {
  try {
    return decodeText(readFileSync(file)).split(/\r?\n/);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) return [];
    throw error;
  }
}

function readLayer(folder: string, locate: Layer['locate'], extra: string[] = []): Layer[] {
  const [git = [], moss = []] = IGNORE_FILES.map((name) => linesOf(join(folder, name)));
  const lines = [...extra, ...git, ...moss];
  if (lines.length === 0) return [];
  const named = moss
    .filter((line) => /^!(.*\/)?\.(git|moss|env)[^/]*\/?$/i.test(line))
    .map((line) => line.slice(1));
  const options = { ignorecase: false, allowRelativePaths: true };
  return [{ locate, patterns: ignore(options).add(lines), named: ignore(options).add(named) }];
}

/** The folders above `root`, up to the top of its repository or, outside one, the workspace. */
function foldersAbove(root: string, workspace: string): string[] {
  const above: string[] = [];
  for (let folder = root; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
    if (dirname(folder) === folder) return above.slice(0, above.indexOf(workspace) + 1);
    above.push(dirname(folder));
  }
  return above;
}

function layerAt(folder: string, locate: Layer['locate']): Layer[] {
  return readLayer(folder, locate, linesOf(join(folder, '.git/info/exclude')));
}

/** The rules that reach the build's top folder from above. */
export function inheritedRules(root: string, workspace: string): Rules {
  return foldersAbove(root, workspace).flatMap((folder) => {
    const prefix = `${relative(folder, root).replaceAll(sep, '/')}/`;
    return layerAt(folder, (path) => prefix + path);
  });
}

/**
 * The rules inside a folder that travels. `prefix` is its path in the build with a closing `/`, or empty.
 * Rules that ignore the folder itself have been overruled, by naming it or by a nearer file, and end here.
 */
export function rulesInside(outer: Rules, folder: string, prefix: string, names: string[]): Rules {
  const kept = outer.filter((layer) => !layer.patterns.ignores(layer.locate(prefix)));
  const hasOwn = names.some((name) => IGNORE_FILES.includes(name) || name === '.git');
  return hasOwn ? [...layerAt(folder, (path) => path.slice(prefix.length)), ...kept] : kept;
}

/** `path` closes with `/` if it is a folder. */
export function whyIgnored(rules: Rules, path: string, name: string): IgnoreReason | undefined {
  if (PRIVATE_NAME.test(name)) {
    return rules.some((layer) => layer.named.ignores(layer.locate(path))) ? undefined : 'private';
  }
  for (const layer of rules) {
    const { ignored, unignored } = layer.patterns.test(layer.locate(path));
    if (ignored || unignored) return ignored ? 'ignored' : undefined;
  }
  return undefined;
}
