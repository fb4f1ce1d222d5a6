// Which files stay home. Ignore files apply as in git, where the nearest one with an opinion decides, except
// that a `!` line in .mossignore also reaches into a folder that is ignored.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { Exit, MossError } from '../../../shared/error.ts';
import { readStart } from '../../../shared/read-start.ts';
import { decodeText } from '../../../shared/text.ts';

const LARGEST_BYTES = 2 ** 20;

const PRIVATE_NAME = /^\.(git|moss|env(\..*)?)$/i;
const NAMES_PRIVATE = /(^|\/)\.(git|moss|env)[^/]*\/?$/i;

export type IgnoreReason = 'private' | 'ignored';

/** The ignore files of one folder. */
interface Layer {
  /** Turns a path relative to the build into one relative to that folder. */
  locate: (path: string) => string;
  patterns: Ignore;
  /** The `!` lines of .mossignore, without the mark. */
  wishes: string[];
  wished: Ignore;
  /** Those that spell out a private name. A wide pattern such as `!*` releases no secret. */
  wishedPrivate: Ignore;
}

/** Nearest first. Wherever a path is tested against them, a folder's closes with `/`. */
export type Rules = readonly Layer[];

function matcher(lines: (string | Ignore)[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
}

function linesOf(file: string): string[] {
  // A checkout can link the name to a device or a pipe, which would never end.
  if (!existsSync(file) || !statSync(file).isFile()) return [];
  const bytes = readStart(file, LARGEST_BYTES + 1);
  if (bytes.length <= LARGEST_BYTES) return decodeText(bytes).split(/\r?\n/);
  throw new MossError(Exit.usage, `${file} is over 1 MiB.`, {
    next: 'Shorten it: one pattern can stand for many files.',
  });
}

function layerAt(folder: string, locate: Layer['locate']): Layer[] {
  const git = ['.git/info/exclude', '.gitignore'].flatMap((name) => linesOf(join(folder, name)));
  // To git a lone CR is part of a name. In our own file it ends a line.
  const moss = linesOf(join(folder, '.mossignore')).flatMap((line) => line.split('\r'));
  if (git.length + moss.length === 0) return [];
  const wishes = moss.filter((line) => line.startsWith('!')).map((line) => line.slice(1).trimEnd());
  const wishedPrivate = matcher(wishes.filter((wish) => NAMES_PRIVATE.test(wish)));
  return [{ locate, patterns: matcher([...git, ...moss]), wishes, wished: matcher(wishes), wishedPrivate }];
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

/** The rules that reach the build from above. Naming an ignored folder, such as dist/, overrules its file. */
export function inheritedRules(root: string, workspace: string): Rules {
  return foldersAbove(root, workspace)
    .flatMap((folder) => {
      const prefix = `${relative(folder, root).replaceAll(sep, '/')}/`;
      return layerAt(folder, (path) => prefix + path);
    })
    .filter((layer) => !layer.patterns.ignores(layer.locate('')));
}

/** A layer takes all that is inside an ignored folder as ignored, so it must learn that one travels after all. */
function admitting(layer: Layer, prefix: string): Layer {
  const path = layer.locate(prefix);
  if (!layer.patterns.ignores(path)) return layer;
  return { ...layer, patterns: matcher([layer.patterns, `!/${path.replaceAll(/[*?[\]\\]/g, '\\$&')}`]) };
}

/** The rules inside a folder that is entered. `prefix` is its path in the build, or empty. */
export function rulesInside(outer: Rules, folder: string, prefix: string, names: string[]): Rules {
  const hasOwn = names.some((name) => name === '.gitignore' || name === '.mossignore' || name === '.git');
  const own = hasOwn ? layerAt(folder, (path) => path.slice(prefix.length)) : [];
  return [...own, ...outer.map((layer) => admitting(layer, prefix))];
}

/** Whether .mossignore asks for something inside this folder by its path. */
export function holdsWish(rules: Rules, folder: string): boolean {
  return rules.some(({ wishes, locate }) =>
    wishes.map((wish) => wish.replace(/^\//, '')).some((wish) => wish.startsWith(locate(folder))),
  );
}

/** `inherited` is why the folder around it stays home, if it does. */
export function whyIgnored(
  rules: Rules,
  path: string,
  name: string,
  inherited?: IgnoreReason,
): IgnoreReason | undefined {
  const isIn = (list: 'wished' | 'wishedPrivate'): boolean =>
    rules.some((layer) => layer[list].ignores(layer.locate(path)));
  if (PRIVATE_NAME.test(name)) return isIn('wishedPrivate') ? undefined : 'private';
  if (inherited) return isIn('wished') ? undefined : inherited;
  for (const layer of rules) {
    const { ignored, unignored } = layer.patterns.test(layer.locate(path));
    if (ignored || unignored) return ignored ? 'ignored' : undefined;
  }
  return undefined;
}
