// A workspace's files at one moment, kept so that they can be compared and put back.
import { type Dirent, existsSync, lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasCode, refuse } from '../../shared/error.ts';
import { holdsOwnSecret } from '../../shared/secrets.ts';
import { KnownFiles } from './known-files.ts';
import { hasObject, loadObject, prepareStore, storeObject } from './objects.ts';
import { walk } from './walk.ts';

const FORMAT = 1;
export const LARGEST_FILE = 16 * 2 ** 20;
const MOST_FILES = 100_000;
const MOST_BYTES = 2 ** 30;

export type FileState =
  | { kind: 'file'; object: string; mode: number }
  | { kind: 'link'; target: string }
  /** Too large, unreadable, or holding a secret. A change is noticed, but cannot be undone. */
  | { kind: 'uncopied'; stamp: string }
  | { kind: 'absent' };

export interface Snapshot {
  /** By path from the workspace, with forward slashes. */
  files: ReadonlyMap<string, FileState>;
  /** Nothing is known of these paths or of what lies under them, unless `files` names it. */
  skipped: ReadonlySet<string>;
}

export interface Change {
  before: FileState;
  after: FileState;
  /** Why going back to `before` could lose what is not the model's. */
  doubt?: string;
}

const ABSENT: FileState = { kind: 'absent' };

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

function stateOf(workspace: string, path: string, stat: Stats | undefined, known?: KnownFiles): FileState {
  if (!stat || stat.isDirectory()) return ABSENT;
  if (stat.isSymbolicLink()) return { kind: 'link', target: readlinkSync(path) };
  const object = isCopied(stat) ? (known?.objectOf(stat) ?? copyOf(workspace, path)) : undefined;
  if (object === undefined) return { kind: 'uncopied', stamp: stampOf(stat) };
  known?.note(stat, object);
  return { kind: 'file', object, mode: stat.mode & 0o7777 };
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
  return marks.some((mark) => existsSync(join(root, folder, mark)));
}

/**
 * Saves every file that git would not ignore, and the `named` ones even if it would. `skipped` has the topmost
 * paths that were passed over: without them, a file that stops being ignored looks new, and a rewind would delete it.
 */
export async function takeSnapshot(workspace: string, named: Iterable<string>): Promise<Snapshot> {
  const choose = (path: string, entry: Dirent): 'leave' | undefined =>
    NEVER_WALKED.has(entry.name) || (entry.isDirectory() && isBuildOutput(workspace, path))
      ? 'leave'
      : undefined;
  const known = new KnownFiles(workspace);
  const [files, skipped] = [new Map<string, FileState>(), new Set<string>()];
  // Copied only once the whole is known to be within the limits.
  const unread: [string, Stats | undefined][] = [];
  const prefix = join(workspace, sep);
  let bytes = 0;
  function look(path: string): void {
    const stat = statOf(prefix + path);
    const isNew = stat !== undefined && isCopied(stat) && known.objectOf(stat) === undefined;
    if (isNew) unread.push([path, stat]);
    files.set(path, isNew ? ABSENT : stateOf(workspace, prefix + path, stat, known));
    bytes += stat && isCopied(stat) ? stat.size : 0;
  }
  for (const { path, kind, isLeftOut } of walk(workspace, { choose })) {
    if (isLeftOut) skipped.add(path);
    else if (kind !== 'folder') look(path);
    if (files.size > MOST_FILES || bytes > MOST_BYTES)
      refuse(`${workspace} holds over ${MOST_FILES} files or 1 GiB that git does not ignore.`);
  }
  for (const path of named) if (!files.has(path)) look(path);
  prepareStore(workspace);
  for (const [index, [path, stat]] of unread.entries()) {
    files.set(path, stateOf(workspace, prefix + path, stat, known));
    // Yields, so that the screen keeps updating while a large workspace is first copied.
    if (index % 200 === 199) await setImmediate();
  }
  known.save();
  return { files, skipped };
}

/** The snapshots used last, by their file. Each turn compares the same few, and a large one is slow to parse. */
const recent = new Map<string, Snapshot>();
const MOST_RECENT = 3;

function remember(workspace: string, id: string, snapshot: Snapshot): Snapshot {
  const key = join(workspace, id);
  recent.delete(key);
  recent.set(key, snapshot);
  for (const oldest of [...recent.keys()].slice(0, -MOST_RECENT)) recent.delete(oldest);
  return snapshot;
}

export function saveSnapshot(workspace: string, snapshot: Snapshot): string {
  const stored = { version: FORMAT, files: [...snapshot.files], skipped: [...snapshot.skipped] };
  const id = storeObject(workspace, Buffer.from(JSON.stringify(stored)));
  remember(workspace, id, snapshot);
  return id;
}

export function loadSnapshot(workspace: string, id: string): Snapshot {
  const held = hasObject(workspace, id) && recent.get(join(workspace, id));
  if (held) return remember(workspace, id, held);
  // No schema is needed: the hash shows that these are the bytes that `saveSnapshot` wrote.
  const { version, files, skipped } = JSON.parse(loadObject(workspace, id).toString());
  if (version > FORMAT) {
    refuse(`Checkpoint ${id} has format ${version}, from a newer moss.`, 'Upgrade moss to read it.');
  }
  return remember(workspace, id, { files: new Map(files), skipped: new Set(skipped) });
}

/** Undefined where the snapshot did not look. */
export function stateIn(snapshot: Snapshot, path: string): FileState | undefined {
  const state = snapshot.files.get(path);
  if (state) return state;
  for (let part = path; part !== posix.dirname(part); part = posix.dirname(part)) {
    if (snapshot.skipped.has(part)) return undefined;
  }
  return ABSENT;
}

export function isSame(a: FileState, b: FileState): boolean {
  if (a.kind === 'file' && b.kind === 'file') return a.object === b.object && a.mode === b.mode;
  return JSON.stringify(a) === JSON.stringify(b);
}

export function changesBetween(earlier: Snapshot, later: Snapshot): Map<string, Change> {
  const changes = new Map<string, Change>();
  function compare(path: string, before: FileState | undefined, after: FileState | undefined): void {
    if (before && after && !isSame(before, after)) changes.set(path, { before, after });
  }
  earlier.files.forEach((before, path) => compare(path, before, stateIn(later, path)));
  later.files.forEach(
    (after, path) => earlier.files.has(path) || compare(path, stateIn(earlier, path), after),
  );
  return changes;
}
