// Files in the syntax of .gitignore, and which of them git heeds in a repository.
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { refuse } from '../../shared/error.ts';
import { readStart } from '../../shared/read-start.ts';
import { decodeText } from '../../shared/text.ts';
import { gitList } from './git.ts';
import { sieveFor } from './ignore-sieve.ts';

const LARGEST_BYTES = 2 ** 20;

/** Turns a path from the root of a walk into one from the folder that an ignore file speaks for. */
export type Locate = (path: string) => string;

/** Wherever a path is tested against one, a folder's closes with `/`. */
export interface IgnoreFile {
  locate: Locate;
  patterns: Ignore;
  ignoresCase: boolean;
  /** No pattern speaks of a path that this does not match. */
  sieve: RegExp;
}

export function linesOf(file: string): string[] {
  // A checkout can link the name to a device or a pipe, which would never end.
  if (!existsSync(file) || !statSync(file).isFile()) return [];
  const bytes = readStart(file, LARGEST_BYTES + 1);
  if (bytes.length <= LARGEST_BYTES) return decodeText(bytes).split(/\r?\n/);
  refuse(`${file} is over 1 MiB.`, 'Shorten it: one pattern can stand for many files.');
}

const isEndless = (line: string): boolean => !line.startsWith('#') && line.split('**/').length > 5;

const newPatterns = (ignorecase: boolean): Ignore => ignore({ ignorecase, allowRelativePaths: true });

/** Returns nothing if the lines hold no pattern, since every ignore file is tested against every path. */
export function ignoreFile(lines: string[], locate: Locate, ignoresCase = false): IgnoreFile[] {
  if (lines.every((line) => /^(#|$)/.test(line))) return [];
  const endless = lines.find(isEndless);
  if (endless !== undefined) {
    refuse(
      `The ignore pattern ${endless.slice(0, 200)} has more than 4 "**".`,
      'Make it simpler: matching it could take years.',
    );
  }
  const patterns = newPatterns(ignoresCase).add(lines);
  return [{ locate, patterns, ignoresCase, sieve: sieveFor(lines, ignoresCase) }];
}

/** The first file that speaks of the path decides. Undefined if none does. */
export function ignoredBy(files: readonly IgnoreFile[], path: string): boolean | undefined {
  for (const { patterns, locate, sieve } of files) {
    const located = locate(path);
    if (!sieve.test(located)) continue;
    const { ignored, unignored } = patterns.test(located);
    if (ignored || unignored) return ignored;
  }
  return undefined;
}

/**
 * An ignore file also ignores everything inside an ignored folder, so it must be told when such a folder was let in.
 */
export function admitting(files: readonly IgnoreFile[], folder: string): IgnoreFile[] {
  return files.map((file) => {
    const path = file.locate(folder);
    if (!file.patterns.ignores(path)) return file;
    const exception = `!/${path.replaceAll(/[*?[\]\\]/g, '\\$&')}`;
    return { ...file, patterns: newPatterns(file.ignoresCase).add([file.patterns, exception]) };
  });
}

/** Whoever names an ignored folder, such as dist/, overrules the file that ignores it. */
export function unlessOverruled(files: IgnoreFile[]): IgnoreFile[] {
  return files.filter(({ patterns, locate }) => !patterns.ignores(locate('')));
}

/** The folders above `root`, nearest first, up to the top of its repository or, outside one, the workspace. */
export function foldersAbove(root: string, workspace: string): { folder: string; locate: Locate }[] {
  const above: string[] = [];
  for (let folder = root; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
    if (dirname(folder) === folder) {
      above.length = above.indexOf(workspace) + 1;
      break;
    }
    above.push(dirname(folder));
  }
  return above.map((folder) => {
    const prefix = `${relative(folder, root).replaceAll(sep, '/')}/`;
    return { folder, locate: (path) => prefix + path };
  });
}

/** In a submodule or a worktree, .git is a file that points on. A worktree shares its repository's info/exclude. */
function commonFolder(top: string): string {
  const [pointer = 'gitdir: .git'] = linesOf(join(top, '.git'));
  const own = resolve(top, pointer.replace(/^gitdir: /, ''));
  return resolve(own, linesOf(join(own, 'commondir'))[0] ?? '.');
}

/** What git heeds in the whole of the repository at `top`, after the .gitignore files. */
export function repositoryRules(top: string, locate: Locate): { files: IgnoreFile[]; ignoresCase: boolean } {
  const found = gitList(top, [
    'config',
    '-z',
    '--path',
    '--get-regexp',
    '^core\\.(excludesfile|ignorecase)$',
  ]);
  const setting = (name: string): string | undefined =>
    found.findLast((item) => item.startsWith(`${name}\n`))?.slice(name.length + 1);
  const ignoresCase = /^(true|yes|on|1)$/i.test(setting('core.ignorecase') ?? '');
  const configHome = process.env.XDG_CONFIG_HOME || join(process.env.HOME ?? homedir(), '.config');
  const personal = resolve(top, setting('core.excludesfile') ?? join(configHome, 'git', 'ignore'));
  const files = [join(commonFolder(top), 'info', 'exclude'), personal];
  return { files: files.flatMap((file) => ignoreFile(linesOf(file), locate, ignoresCase)), ignoresCase };
}
