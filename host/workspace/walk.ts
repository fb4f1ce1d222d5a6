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
import { glance, type Look } from './look.ts';

/** `search` enters an ignored folder, in which everything stays ignored unless it is tracked or taken. */
export type Choice = 'take' | 'leave' | 'search';

export interface WalkOptions {
  /** Outside a repository, ignore files count from here down. Default: the root. */
  workspace?: string;
  /** Overrules git for a path, if it gives an answer. It is asked about a folder before anything inside it. */
  choose?: (path: string, entry: Dirent, isIgnored: boolean) => Choice | undefined;
  /** Applies a repository's rules also to the untracked files of one inside it, which git does not. */
  isStrict?: boolean;
  look?: Look;
}

export interface Found {
  /** From the root, with forward slashes. */
  path: string;
  /** The two parts of the path. The folder closes with `/`, and is empty at the root. */
  folder: string;
  name: string;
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

function rulesInside({ root, isStrict }: Walk, prefix: string, entries: readonly Dirent[], outer: Rules): Rules {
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

/** A folder that the walk is in. */
interface Level {
  prefix: string;
  rules: Rules;
  entries: Iterator<Dirent, undefined>;
}

function enter(walking: Walk, prefix: string, outer: Rules): Level | { error: unknown } {
  try {
    const entries = (walking.look ?? glance)(join(walking.root, prefix));
    return { prefix, rules: rulesInside(walking, prefix, entries, outer), entries: entries.values() };
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM', 'ENOENT', 'ENOTDIR')) throw error;
    return { error };
  }
}

/** Everything under `root`, by name, a folder before what it holds. Of what is left out, only the topmost path. */
export function* walk(root: string, options: WalkOptions = {}): Generator<Found> {
  const walking = { ...options, root };
  const top = enter(walking, '', rulesAbove(root, options.workspace ?? root));
  if ('error' in top) return yield { path: '', folder: '', name: '', kind: 'folder', isLeftOut: true, ...top };
  // With a generator for each folder, each file would be handed up through all that are above it.
  const levels = [top];
  for (let level = levels.at(-1); level; level = levels.at(-1)) {
    const { prefix: folder, rules, entries } = level;
    const entry = entries.next().value;
    if (!entry) {
      levels.pop();
      continue;
    }
    const { name } = entry;
    const [path, kind] = [folder + name, kindOf(entry)];
    const tested = kind === 'folder' ? `${path}/` : path;
    const matches = rules.isInIgnoredFolder || ignoredBy(rules.files, tested) === true;
    const isIgnored = matches && !rules.isTracked(path);
    const asGit = isIgnored ? (rules.isTracked(tested) ? 'search' : 'leave') : 'take';
    const choice = options.choose?.(path, entry, isIgnored) ?? asGit;
    if (kind !== 'folder' || choice === 'leave') {
      yield { path, folder, name, kind, isLeftOut: choice !== 'take' };
      continue;
    }
    const isInIgnoredFolder = choice === 'search';
    const files = isInIgnoredFolder ? rules.files : admitting(rules.files, tested);
    const inner = enter(walking, tested, { ...rules, files, isInIgnoredFolder });
    if ('error' in inner) yield { path, folder, name, kind, isLeftOut: true, ...inner };
    else {
      levels.push(inner);
      yield { path, folder, name, kind, isLeftOut: false };
    }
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
