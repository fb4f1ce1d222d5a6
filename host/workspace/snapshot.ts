// A workspace's files at one moment, kept so that they can be compared and put back.
import { type Dirent, existsSync, lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join, posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasCode, refuse } from '../../shared/error.ts';
import { holdsOwnSecret } from '../../shared/secrets.ts';
import { writeWhole } from '../../shared/write.ts';
import { loadObject, objectsFolder, prepareStore, storeObject } from './objects.ts';
import { walk } from './walk.ts';

const FORMAT = 1;
export const LARGEST_FILE = 16 * 2 ** 20;
const MOST_FILES = 100_000;
const MOST_BYTES = 2 ** 30;
/** File times are coarse, so a file changed this recently could change again and keep the same time. */
const SETTLING_MS = 2000;

export type FileState =
  | { kind: 'file'; object: string; mode: number }
  | { kind: 'link'; target: string }
  /** Too large, unreadable, or holding a secret. A change is noticed, but cannot be undone. */
  | { kind: 'uncopied'; stamp: string }
  | { kind: 'absent' };

export interface Snapshot {
  /** By path from the workspace, with forward slashes. */
  files: Map<string, FileState>;
  /** Nothing is known of these paths or of what lies under them, unless `files` names it. */
  skipped: Set<string>;
}

export interface Change {
  before: FileState;
  after: FileState;
  /** Why going back to `before` could lose what is not the model's. */
  doubt?: string;
}

const ABSENT: FileState = { kind: 'absent' };

/** Objects by the stamp of the file that they were read from, so that an unchanged file is not read again. */
type Known = Map<string, string>;

/** Stored with the objects, so that it is deleted when they are. */
export function knownFile(workspace: string): string {
  return join(objectsFolder(workspace), `known-${FORMAT}.json`);
}

function loadKnown(workspace: string): Known {
  try {
    return new Map(JSON.parse(readFileSync(knownFile(workspace), 'utf8')));
  } catch {
    return new Map();
  }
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

function stateOf(workspace: string, path: string, stat: Stats | undefined, known: Known): FileState {
  if (!stat || stat.isDirectory()) return ABSENT;
  if (stat.isSymbolicLink()) return { kind: 'link', target: readlinkSync(path) };
  const stamp = stampOf(stat);
  const object = isCopied(stat) ? (known.get(stamp) ?? copyOf(workspace, path)) : undefined;
  return object === undefined
    ? { kind: 'uncopied', stamp }
    : { kind: 'file', object, mode: stat.mode & 0o7777 };
}

/** The given paths as they stand, with their contents stored. */
export function readStates(workspace: string, paths: Iterable<string>): Map<string, FileState> {
  prepareStore(workspace);
  return new Map(
    [...paths].map((name) => {
      const path = join(workspace, name);
      return [name, stateOf(workspace, path, statOf(path), new Map())];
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
 * The files and links under `root`, and the topmost paths that were passed over. Without the latter, a file
 * that stops being ignored looks new, and a rewind would delete it.
 */
function* followedPaths(root: string): Generator<{ path: string; skipped: boolean }> {
  const choose = (path: string, entry: Dirent): 'leave' | undefined =>
    NEVER_WALKED.has(entry.name) || (entry.isDirectory() && isBuildOutput(root, path)) ? 'leave' : undefined;
  for (const { path, kind, isLeftOut } of walk(root, { choose })) {
    if (isLeftOut || kind !== 'folder') yield { path, skipped: isLeftOut };
  }
}

function survey(folder: string, named: Iterable<string>): [Map<string, Stats | undefined>, Set<string>] {
  const stats = new Map([...named].map((path) => [path, statOf(join(folder, path))]));
  const skipped = new Set<string>();
  let bytes = 0;
  for (const found of followedPaths(folder)) {
    if (found.skipped) {
      skipped.add(found.path);
      continue;
    }
    const stat = statOf(join(folder, found.path));
    stats.set(found.path, stat);
    bytes += stat && isCopied(stat) ? stat.size : 0;
    if (stats.size > MOST_FILES || bytes > MOST_BYTES) {
      refuse(`${folder} holds over ${MOST_FILES} files or 1 GiB that git does not ignore.`);
    }
  }
  return [stats, skipped];
}

/** Saves every file that git would not ignore, and the `named` ones even if it would. */
export async function takeSnapshot(workspace: string, named: Iterable<string>): Promise<Snapshot> {
  const settled = Date.now() - SETTLING_MS;
  const [stats, skipped] = survey(workspace, named);
  prepareStore(workspace);
  const known = loadKnown(workspace);
  const stillKnown: Known = new Map();
  const files = new Map<string, FileState>();
  for (const [path, stat] of stats) {
    const state = stateOf(workspace, join(workspace, path), stat, known);
    files.set(path, state);
    if (state.kind === 'file' && stat && stat.ctimeMs < settled) stillKnown.set(stampOf(stat), state.object);
    // Yields, so that the screen keeps updating while a large workspace is first copied.
    if (files.size % 200 === 0) await setImmediate();
  }
  writeWhole(knownFile(workspace), JSON.stringify([...stillKnown]));
  return { files, skipped };
}

export function saveSnapshot(workspace: string, { files, skipped }: Snapshot): string {
  const stored = { version: FORMAT, files: [...files], skipped: [...skipped] };
  return storeObject(workspace, Buffer.from(JSON.stringify(stored)));
}

export function loadSnapshot(workspace: string, id: string): Snapshot {
  // No schema is needed: the hash shows that these are the bytes that `saveSnapshot` wrote.
  const { version, files, skipped } = JSON.parse(loadObject(workspace, id).toString());
  if (version > FORMAT) {
    refuse(`Checkpoint ${id} has format ${version}, from a newer moss.`, 'Upgrade moss to read it.');
  }
  return { files: new Map(files), skipped: new Set(skipped) };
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
  return JSON.stringify(a) === JSON.stringify(b);
}

export function changesBetween(earlier: Snapshot, later: Snapshot): Map<string, Change> {
  const changes = new Map<string, Change>();
  for (const path of new Set([...earlier.files.keys(), ...later.files.keys()])) {
    const before = stateIn(earlier, path);
    const after = stateIn(later, path);
    if (before && after && !isSame(before, after)) changes.set(path, { before, after });
  }
  return changes;
}
