// A workspace's files at one moment, kept so that they can be compared and put back.
import { type Dirent, existsSync, lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { hasCode, refuse } from '../../shared/error.ts';
import { breathe } from '../../shared/hashing.ts';
import { holdsOwnSecret } from '../../shared/secrets.ts';
import { ABSENT, type FileState, FileStates, Folder, isSame, splitPath } from './file-states.ts';
import { KnownFiles, type Listed } from './known-files.ts';
import type { Look } from './look.ts';
import { prepareStore, storeObject } from './objects.ts';
import { walkByFolder } from './walk.ts';

export const LARGEST_FILE = 16 * 2 ** 20;
const MOST_FILES = 100_000;
const MOST_BYTES = 2 ** 30;

export interface Snapshot {
  files: FileStates;
  /** Nothing is known of these paths or of what lies under them, unless `files` names it. */
  skipped: ReadonlySet<string>;
}

export interface Change {
  before: FileState;
  after: FileState;
  /** Why going back to `before` could lose what is not the model's. */
  doubt?: string;
}

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'EACCES')) return undefined;
    throw error;
  }
}

function copyOf(workspace: string, path: string): string | undefined {
  let content: Buffer;
  try {
    content = readFileSync(path);
  } catch (error) {
    if (hasCode(error, 'EACCES', 'EPERM', 'ENOENT')) return undefined;
    throw error;
  }
  return holdsOwnSecret(content.toString()) ? undefined : storeObject(workspace, content);
}

const stampOf = (stat: Stats): string => `${stat.ino} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}`;

const isCopied = (stat: Stats): boolean => stat.isFile() && stat.size <= LARGEST_FILE;

function stateOf(workspace: string, path: string, stat: Stats | undefined): FileState {
  if (!stat || stat.isDirectory()) return ABSENT;
  if (stat.isSymbolicLink()) return { kind: 'link', target: readlinkSync(path) };
  const object = isCopied(stat) ? copyOf(workspace, path) : undefined;
  return object === undefined
    ? { kind: 'uncopied', stamp: stampOf(stat) }
    : { kind: 'file', object, mode: stat.mode & 0o7777 };
}

/** The given paths as they stand, with their contents stored. */
export function readStates(workspace: string, paths: Iterable<string>): Map<string, FileState> {
  prepareStore(workspace);
  return new Map(
    [...paths].map((name) => {
      const path = join(workspace, name);
      return [name, stateOf(workspace, path, statOf(path))];
    }),
  );
}

/** Left out even where git does not ignore them: history, moss's own state, and what tools make again. */
const NEVER_WALKED = new Set('.git .hg .svn .moss node_modules __pycache__'.split(' '));

const OUTPUT_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg'];

/** Build tools mark their own folders, and a colcon workspace is seldom a repository that ignores them. */
function isBuildOutput(root: string, folder: string): boolean {
  const marks = /^(build|install|log)$/.test(folder) ? ['COLCON_IGNORE', ...OUTPUT_MARKS] : OUTPUT_MARKS;
  return marks.some((mark) => existsSync(`${root}/${folder}/${mark}`));
}

interface Taking {
  /** Saved even if git ignores them. */
  named?: Iterable<string>;
  /** As in git, a file that was saved once is still followed after a rule starts to ignore it. */
  earlier?: Snapshot;
  look?: Look;
}

function refuseTooMuch(workspace: string): never {
  refuse(`${workspace} holds over ${MOST_FILES} files or 1 GiB that git does not ignore.`);
}

/** Names are by their folder's path. */
interface Wanted {
  /** What the walk took. Only this counts towards the limits. */
  walked: Map<string, string[]>;
  /** What is saved beyond that. */
  added: Map<string, Set<string>>;
  skipped: Set<string>;
}

function wantedIn(workspace: string, { named = [], earlier, look }: Taking): Wanted {
  const choose = (path: string, entry: Dirent): 'leave' | undefined =>
    NEVER_WALKED.has(entry.name) || (entry.isDirectory() && isBuildOutput(workspace, path))
      ? 'leave'
      : undefined;
  const [walked, skipped] = [new Map<string, string[]>(), new Set<string>()];
  let count = 0;
  for (const { folder, files, leftOut } of walkByFolder(workspace, { choose, look })) {
    if ((count += files.length) > MOST_FILES) refuseTooMuch(workspace);
    walked.set(
      folder,
      files.map(({ name }) => name),
    );
    for (const path of leftOut) skipped.add(path);
  }
  const followed = [...(earlier?.files.folders ?? [])].flatMap(([folder, { names }]) =>
    names === walked.get(folder)?.join('/') ? [] : names.split('/').map((name) => folder + name),
  );
  const added = new Map<string, Set<string>>();
  for (const [folder, name] of [...followed, ...(earlier?.files.absent ?? []), ...named].map(splitPath))
    added.set(folder, (added.get(folder) ?? new Set<string>()).add(name));
  for (const [folder, names] of added) for (const name of walked.get(folder) ?? []) names.delete(name);
  return { walked, added, skipped };
}

/** `root` is the folder's whole path, and closes with a separator. */
function statAll(root: string, names: string[], onAbsent: (name: string) => void): Listed {
  const listed: Listed = { names: [], stats: [] };
  for (const name of names) {
    const stat = statOf(root + name);
    if (!stat || stat.isDirectory()) onAbsent(name);
    else {
      listed.names.push(name);
      listed.stats.push(stat);
    }
  }
  return listed;
}

function bytesIn({ names, stats }: Listed, except: Set<string> | undefined): number {
  const counts = (stat: Stats, index: number): boolean => isCopied(stat) && !except?.has(names[index] ?? '');
  return stats.filter(counts).reduce((sum, { size }) => sum + size, 0);
}

async function readFolder(
  workspace: string,
  path: string,
  listed: Listed,
  known: KnownFiles,
): Promise<Folder> {
  const unchanged = known.states(path, listed);
  const [files, doubted] = [new Map<string, FileState>(), new Set<string>()];
  for (const [index, name] of listed.names.entries()) {
    const stat = listed.stats[index];
    const state = unchanged[index] ?? stateOf(workspace, join(workspace, path, name), stat);
    files.set(name, state);
    // A file that could not be read, or held a secret, may be copied the next time.
    if (state.kind === 'uncopied' && stat && isCopied(stat)) doubted.add(name);
    // The screen keeps updating while a large workspace is first copied.
    await breathe();
  }
  const folder = Folder.store(workspace, files);
  known.note(path, listed, folder, doubted);
  return folder;
}

/**
 * Saves every file that git would not ignore. `skipped` has the topmost paths that were passed over: without them,
 * a file that stops being ignored looks new, and a rewind would delete it.
 */
export async function takeSnapshot(workspace: string, taking: Taking): Promise<Snapshot> {
  const { walked, added, skipped } = wantedIn(workspace, taking);
  const known = new KnownFiles(workspace);
  const [folders, absent] = [new Map<string, Folder>(), new Set<string>()];
  // Read only once the whole is known to be within the limits.
  const changed = new Map<string, Listed>();
  const prefix = join(workspace, sep);
  let bytes = 0;
  for (const path of new Set([...walked.keys(), ...added.keys()])) {
    const [own = [], more] = [walked.get(path), added.get(path)];
    const names = more ? [...own, ...more].sort() : own;
    const listed = statAll(prefix + path, names, (name) => absent.add(path + name));
    bytes += bytesIn(listed, more);
    if (bytes > MOST_BYTES) refuseTooMuch(workspace);
    const folder = known.whole(path, listed);
    if (folder) folders.set(path, folder);
    else if (listed.names.length > 0) changed.set(path, listed);
  }
  prepareStore(workspace);
  for (const [path, listed] of changed) folders.set(path, await readFolder(workspace, path, listed, known));
  known.save();
  const sorted = new Map([...folders].sort(([a], [b]) => (a < b ? -1 : 1)));
  return { files: new FileStates(sorted, absent), skipped };
}

/** Whether the snapshot looked there. */
export function covers({ files, skipped }: Snapshot, path: string): boolean {
  for (let part = path; part !== posix.dirname(part); part = posix.dirname(part)) {
    if (skipped.has(part)) return files.has(path);
  }
  return true;
}

const stateIn = (snapshot: Snapshot, path: string): FileState | undefined =>
  snapshot.files.get(path) ?? (covers(snapshot, path) ? ABSENT : undefined);

/** By path, and the new files last. */
export function changesBetween(earlier: Snapshot, later: Snapshot): Map<string, Change> {
  const changes: [string, Change][] = [];
  const [old, now] = [earlier.files.folders, later.files.folders];
  for (const folder of new Set([...old.keys(), ...now.keys()])) {
    const [a, b] = [old.get(folder), now.get(folder)];
    if (a?.object === b?.object) continue;
    for (const name of new Set([...(a?.files.keys() ?? []), ...(b?.files.keys() ?? [])])) {
      const path = folder + name;
      const [before, after] = [stateIn(earlier, path), stateIn(later, path)];
      if (before && after && !isSame(before, after)) changes.push([path, { before, after }]);
    }
  }
  const isNew = (path: string): number => Number(!earlier.files.has(path));
  return new Map(changes.sort(([a], [b]) => isNew(a) - isNew(b) || (a < b ? -1 : 1)));
}
