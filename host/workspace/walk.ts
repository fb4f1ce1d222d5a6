// The one walk over a folder's files. It leaves out what git ignores, and needs no repository to do so.
import { existsSync, type Dirent } from 'node:fs';
import { join, posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasCode } from '../../shared/error.ts';
import { gitList } from './git.ts';
import {
  admitting,
  foldersAbove,
  ignoredBy,
  ignoreFile,
  linesOf,
  repositoryRules,
  unlessOverruled,
  type IgnoreFile,
  type Locate,
} from './ignore-files.ts';
import { entriesIn, type Look } from './look.ts';

/** `search` enters an ignored folder, in which everything stays ignored unless it is tracked or taken. */
export type Choice = 'take' | 'leave' | 'search';

export interface WalkOptions {
  /** Outside a repository, ignore files count from here down. Default: the root. */
  workspace?: string;
  /** Overrules git for a path, if it gives an answer. It is asked about a folder before anything inside it. */
  choose?: (path: string, entry: Dirent, isIgnored: boolean) => Choice | undefined;
  /** Applies a repository's rules also to the untracked files of one inside it, which git does not. */
  isStrict?: boolean;
  /** Without one, nothing that was listed is kept. */
  look?: Look;
}

export interface Found {
  /** From the root, with forward slashes. */
  path: string;
  /** A link to a folder is a link, and is not followed. */
  kind: 'file' | 'folder' | 'link' | 'special';
  /** Nothing inside a folder that is left out is given. */
  isLeftOut: boolean;
  /** Why a folder that was wanted is left out. */
  error?: unknown;
}

/** What holds inside one folder. */
interface Rules {
  /** In the order in which git asks them. */
  files: IgnoreFile[];
  ignoresCase: boolean;
  /** Git ignores nothing that it tracks. Has the paths of such files, and of the folders above them with a `/`. */
  isTracked: (path: string) => boolean;
  isInIgnoredFolder: boolean;
}

const NO_RULES: Rules = { files: [], ignoresCase: false, isTracked: () => false, isInIgnoredFolder: false };

/** Asks git only once a pattern has matched something. */
function trackedIn(folder: string, prefix: string): Rules['isTracked'] {
  let tracked: Set<string> | undefined;
  function list(): Set<string> {
    const paths = new Set(gitList(folder, ['ls-files', '-z']));
    for (const path of paths) if (path !== './') paths.add(`${posix.dirname(path)}/`);
    return paths;
  }
  return (path) => (tracked ??= list()).has(path.slice(prefix.length));
}

function withGitignore(rules: Rules, folder: string, locate: Locate): Rules {
  const own = ignoreFile(linesOf(join(folder, '.gitignore')), locate, rules.ignoresCase);
  return { ...rules, files: [...own, ...rules.files] };
}

function rulesAbove(root: string, workspace: string): Rules {
  const above = foldersAbove(root, workspace).toReversed();
  const [top] = above;
  let rules = NO_RULES;
  if (top && existsSync(join(top.folder, '.git')))
    rules = { ...rules, ...repositoryRules(top.folder, top.locate), isTracked: trackedIn(root, '') };
  for (const { folder, locate } of above) rules = withGitignore(rules, folder, locate);
  return { ...rules, files: unlessOverruled(rules.files) };
}

interface Walk extends WalkOptions {
  root: string;
}

function rulesInside(
  { root, isStrict }: Walk,
  prefix: string,
  entries: readonly Dirent[],
  outer: Rules,
): Rules {
  const holds = (name: string): boolean => entries.some((entry) => entry.name === name);
  if (!holds('.git') && !holds('.gitignore')) return outer;
  const [folder, locate] = [join(root, prefix), (path: string): string => path.slice(prefix.length)];
  let rules = outer;
  if (holds('.git') && !outer.isInIgnoredFolder) {
    const { files, ignoresCase } = repositoryRules(folder, locate);
    const all = isStrict ? [...files, ...outer.files] : files;
    rules = { ...outer, files: all, ignoresCase, isTracked: trackedIn(folder, prefix) };
  }
  return holds('.gitignore') ? withGitignore(rules, folder, locate) : rules;
}

function kindOf(entry: Dirent): Found['kind'] {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'folder';
  return entry.isSymbolicLink() ? 'link' : 'special';
}

/** A folder that the walk is in. */
interface Level {
  prefix: string;
  rules: Rules;
  entries: readonly Dirent[];
}

function enter(walking: Walk, prefix: string, outer: Rules): Level | { error: unknown } {
  try {
    const folder = `${walking.root}/${prefix}`;
    const entries = walking.look?.entriesIn(folder) ?? entriesIn(folder);
    return { prefix, rules: rulesInside(walking, prefix, entries, outer), entries };
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM', 'ENOENT', 'ENOTDIR')) throw error;
    return { error };
  }
}

function choiceFor({ choose }: Walk, { prefix, rules }: Level, entry: Dirent): Choice {
  const path = prefix + entry.name;
  const tested = entry.isDirectory() ? `${path}/` : path;
  const matches = rules.isInIgnoredFolder || ignoredBy(rules.files, tested) === true;
  const isIgnored = matches && !rules.isTracked(path);
  const asGit = isIgnored ? (rules.isTracked(tested) ? 'search' : 'leave') : 'take';
  return choose?.(path, entry, isIgnored) ?? asGit;
}

function rulesBelow({ rules }: Level, prefix: string, choice: Choice): Rules {
  const isInIgnoredFolder = choice === 'search';
  return {
    ...rules,
    files: isInIgnoredFolder ? rules.files : admitting(rules.files, prefix),
    isInIgnoredFolder,
  };
}

function* walkFolder(walking: Walk, prefix: string, outer: Rules): Generator<Found> {
  const self = { path: prefix.slice(0, -1), kind: 'folder' } as const;
  const level = enter(walking, prefix, outer);
  if ('error' in level) return yield { ...self, isLeftOut: true, ...level };
  if (prefix !== '') yield { ...self, isLeftOut: false };
  for (const entry of level.entries) {
    const [path, kind, choice] = [prefix + entry.name, kindOf(entry), choiceFor(walking, level, entry)];
    if (kind !== 'folder' || choice === 'leave') yield { path, kind, isLeftOut: choice !== 'take' };
    else yield* walkFolder(walking, `${path}/`, rulesBelow(level, `${path}/`, choice));
  }
}

/** Everything under `root`, by name, a folder before what it holds. Of what is left out, only the topmost path. */
export function walk(root: string, options: WalkOptions = {}): Generator<Found> {
  return walkFolder({ ...options, root }, '', rulesAbove(root, options.workspace ?? root));
}

export interface FoundFolder {
  /** From the root. It closes with `/`, and is empty for the root itself. */
  folder: string;
  /** What was taken and is no folder, by name. */
  files: Dirent[];
  /** The paths in it that were left out, or its own if it cannot be read. */
  leftOut: string[];
}

/** `waiting` takes the folders in it that are to be entered. */
function sortOut(walking: Walk, level: Level, waiting: Map<string, Rules>): FoundFolder {
  const found: FoundFolder = { folder: level.prefix, files: [], leftOut: [] };
  found.files = level.entries.filter((entry) => {
    const choice = choiceFor(walking, level, entry);
    if (choice === 'take' && !entry.isDirectory()) return true;
    const path = level.prefix + entry.name;
    if (choice === 'leave' || !entry.isDirectory()) found.leftOut.push(path);
    else waiting.set(`${path}/`, rulesBelow(level, `${path}/`, choice));
    return false;
  });
  return found;
}

/** What `walk` finds, a folder at a time. That is less work where the order does not matter. */
export function* walkByFolder(root: string, options: WalkOptions = {}): Generator<FoundFolder> {
  const walking = { ...options, root };
  const waiting = new Map([['', rulesAbove(root, options.workspace ?? root)]]);
  for (const [folder, rules] of waiting) {
    const level = enter(walking, folder, rules);
    yield 'error' in level
      ? { folder, files: [], leftOut: [folder.slice(0, -1)] }
      : sortOut(walking, level, waiting);
  }
}

const NEVER_SEARCHED = new Set(['.git', '.moss', 'node_modules']);

/** Absolute paths of the files under `folder` that are worth a search, sorted. */
export async function filesUnder(workspace: string, folder: string): Promise<string[]> {
  const choose: WalkOptions['choose'] = (_, { name }) => (NEVER_SEARCHED.has(name) ? 'leave' : undefined);
  const paths: string[] = [];
  for (const { path, kind, isLeftOut } of walk(folder, { workspace, choose })) {
    // The screen stays alive during a long walk.
    if (kind === 'file' && !isLeftOut && paths.push(path) % 2000 === 0) await setImmediate();
  }
  return paths.sort().map((path) => join(folder, path));
}
