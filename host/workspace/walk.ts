// The one walk over a folder's files. It leaves out what git ignores, and needs no repository to do so.
import { existsSync, readdirSync, type Dirent } from 'node:fs';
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

/** `search` enters an ignored folder, in which everything stays ignored unless it is tracked or taken. */
export type Choice = 'take' | 'leave' | 'search';

export interface WalkOptions {
  /** Outside a repository, ignore files count from here down. Default: the root. */
  workspace?: string;
  /** Overrules git for a path, if it gives an answer. It is asked about a folder before anything inside it. */
  choose?: (path: string, entry: Dirent, isIgnored: boolean) => Choice | undefined;
  /** Applies a repository's rules also to the untracked files of one inside it, which git does not. */
  isStrict?: boolean;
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

function rulesInside({ root, isStrict }: Walk, prefix: string, entries: Dirent[], outer: Rules): Rules {
  const [folder, locate] = [join(root, prefix), (path: string): string => path.slice(prefix.length)];
  const holds = (name: string): boolean => entries.some((entry) => entry.name === name);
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

function* walkFolder(walking: Walk, prefix: string, outer: Rules): Generator<Found> {
  const self = { path: prefix.slice(0, -1), kind: 'folder' } as const;
  let entries: Dirent[];
  let rules: Rules;
  try {
    entries = readdirSync(join(walking.root, prefix), { withFileTypes: true });
    rules = rulesInside(walking, prefix, entries, outer);
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM', 'ENOENT', 'ENOTDIR')) throw error;
    return yield { ...self, isLeftOut: true, error };
  }
  if (prefix !== '') yield { ...self, isLeftOut: false };
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const [path, kind] = [prefix + entry.name, kindOf(entry)];
    const tested = kind === 'folder' ? `${path}/` : path;
    const matches = rules.isInIgnoredFolder || ignoredBy(rules.files, tested) === true;
    const isIgnored = matches && !rules.isTracked(path);
    const asGit = isIgnored ? (rules.isTracked(tested) ? 'search' : 'leave') : 'take';
    const choice = walking.choose?.(path, entry, isIgnored) ?? asGit;
    if (kind !== 'folder' || choice === 'leave') yield { path, kind, isLeftOut: choice !== 'take' };
    else {
      const isInIgnoredFolder = choice === 'search';
      const files = isInIgnoredFolder ? rules.files : admitting(rules.files, tested);
      yield* walkFolder(walking, tested, { ...rules, files, isInIgnoredFolder });
    }
  }
}

/** Everything under `root`, by name, a folder before what it holds. Of what is left out, only the topmost path. */
export function walk(root: string, options: WalkOptions = {}): Generator<Found> {
  return walkFolder({ ...options, root }, '', rulesAbove(root, options.workspace ?? root));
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
