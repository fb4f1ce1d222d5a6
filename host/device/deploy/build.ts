// Reads a folder or file on the host into a manifest.
import { lstatSync, readlinkSync, realpathSync, statSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { type Deploy, hostPathOf } from '../../../shared/check/deployed.ts';
import { Exit, hasCode, messageOf, MossError, refuse } from '../../../shared/error.ts';
import type { HashCache } from '../../../shared/hash-cache.ts';
import { breathe } from '../../../shared/hashing.ts';
import { digestOf, MAX_ENTRIES, parentOf, type ManifestEntry } from '../../../shared/manifest.ts';
import { withHashCache } from '../../workspace/hash-caches.ts';
import { walk } from '../../workspace/walk.ts';
import { chooser, type IgnoreReason } from './exclusions.ts';

export interface LeftOut {
  /** Closes with `/` if it is a folder. */
  path: string;
  /** `special` is a socket, FIFO or device. */
  reason: IgnoreReason | 'special';
}

export interface Build {
  /** The folder or file that was scanned. */
  source: string;
  /** The host folder that the entries' paths start from. */
  root: string;
  /** For a build of several paths: those paths, each of which lies in it under its own name. */
  parts?: string[];
  entries: ManifestEntry[];
  digest: string;
  leftOut: LeftOut[];
}

export interface ScanOptions {
  signal?: AbortSignal;
  /** Outside a repository, ignore files count from here down. Default: the working folder. */
  workspace?: string;
  /** Files or folders inside the build that travel whatever the ignore files say. */
  include?: string[];
}

/** For a check that deploys nothing. */
export const EMPTY_BUILD: Build = { source: '', root: '', entries: [], digest: digestOf([]), leftOut: [] };

type Found = Omit<Build, 'source' | 'digest'>;

interface Scan extends ScanOptions {
  hashes: HashCache;
}

/** A promise only for a file that has to be read: one for each would cost as much as its `lstat`. */
function entryFor(
  file: string,
  path: string,
  stats: Stats,
  { hashes, signal }: Scan,
): ManifestEntry | Promise<ManifestEntry> {
  if (stats.isSymbolicLink()) return { path, kind: 'link', mode: 0, size: 0, content: readlinkSync(file) };
  // Windows keeps no modes, and a script that cannot run is worse than data that can.
  const mode = process.platform === 'win32' ? 0o755 : stats.mode & 0o777;
  // The agent must be able to fill a folder, and to read a file back.
  if (stats.isDirectory()) return { path, kind: 'folder', mode: mode | 0o700, size: 0, content: '' };
  const content = hashes.known(stats);
  if (content !== undefined) return { path, kind: 'file', mode: mode | 0o400, size: stats.size, content };
  return hashes
    .hash(file, stats, signal)
    .then(({ sha256, size }) => ({ path, kind: 'file', mode: mode | 0o400, size, content: sha256 }));
}

function tooMany(root: string): MossError {
  return new MossError(Exit.usage, `${root} holds more than ${MAX_ENTRIES} files and folders.`, {
    next: 'Deploy a smaller folder, or list what the board does not need in .mossignore.',
  });
}

function includedPath(root: string, given: string): string {
  const absolute = resolve(given);
  const exists = lstatSync(absolute, { throwIfNoEntry: false }) !== undefined;
  const path = exists ? relative(root, join(realpathSync(dirname(absolute)), basename(absolute))) : '';
  if (path !== '' && path.split(sep)[0] !== '..' && !isAbsolute(path)) return path.replaceAll(sep, '/');
  refuse(`Cannot include ${given}: there is no such path inside ${root}.`);
}

async function scanPath(path: string, options: Scan): Promise<Found> {
  const { signal, workspace = process.cwd(), include = [] } = options;
  const stats = statSync(path);
  if (stats.isFile()) {
    const entry = await entryFor(path, basename(path), stats, options);
    return { root: dirname(path), entries: [entry], leftOut: [] };
  }
  const root = realpathSync(path);
  const build: Found = { root, entries: [], leftOut: [] };
  const top = realpathSync(workspace);
  const { choose, privates } = chooser(
    root,
    top,
    include.map((given) => includedPath(root, given)),
  );
  for (const found of walk(root, { workspace: top, choose, isStrict: true })) {
    if (found.error) throw found.error;
    if (found.isLeftOut) {
      const shown = found.kind === 'folder' ? `${found.path}/` : found.path;
      build.leftOut.push({ path: shown, reason: privates.has(found.path) ? 'private' : 'ignored' });
    } else if (found.kind === 'special') {
      build.leftOut.push({ path: found.path, reason: 'special' });
    } else {
      if (build.entries.length === MAX_ENTRIES) throw tooMany(root);
      const file = `${root}/${found.path}`;
      const entry = entryFor(file, found.path, lstatSync(file), options);
      build.entries.push(entry instanceof Promise ? await entry : entry);
      const pause = breathe(signal);
      if (pause) await pause;
    }
  }
  return build;
}

/** The digest is that of the files as they are now. Only those that may have changed are read. */
export function scanBuild(deploy: Deploy, options: ScanOptions = {}): Promise<Build> {
  const parts = [deploy].flat().map((path) => resolve(path));
  return withHashCache(`build ${parts.join('\0')}`, (hashes) =>
    Array.isArray(deploy)
      ? scanParts(parts, { ...options, hashes })
      : scanOne(deploy, { ...options, hashes }),
  );
}

async function scanParts(parts: string[], options: Scan): Promise<Build> {
  const found: Pick<Build, 'entries' | 'leftOut'> = { entries: [], leftOut: [] };
  for (const part of parts) {
    const { entries, leftOut } = await scanOne(part, options);
    const [name, stats] = [basename(part), statSync(part)];
    const under = <Item extends { path: string }>(item: Item): Item => ({
      ...item,
      path: `${name}/${item.path}`,
    });
    const own = stats.isFile()
      ? entries
      : [await entryFor(part, name, stats, options), ...entries.map(under)];
    found.entries = found.entries.concat(own);
    found.leftOut = found.leftOut.concat(leftOut.map(under));
    if (found.entries.length > MAX_ENTRIES) throw tooMany(parts.join(' with '));
  }
  return { source: parts.join(', '), root: '', parts, ...found, digest: digestOf(found.entries) };
}

/** The host's file for one of a build's entries. */
export function fileIn({ root, parts }: Pick<Build, 'root' | 'parts'>, path: string): string {
  return (parts && hostPathOf(parts, path)) ?? join(root, path);
}

async function scanOne(path: string, options: Scan): Promise<Build> {
  const absolute = resolve(path);
  try {
    const build = await scanPath(absolute, options);
    return { ...build, source: absolute, digest: digestOf(build.entries) };
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    if (error.syscall === 'stat' && hasCode(error, 'ENOENT', 'ENOTDIR')) {
      refuse(`There is nothing to deploy at ${absolute}.`, 'Name a folder or file that exists.');
    }
    throw new MossError(Exit.usage, `Cannot read all of ${absolute}: ${messageOf(error)}`, {
      next: 'Make that file readable, with a UTF-8 name, or list it in .mossignore.',
      cause: error,
    });
  }
}

export function listed(paths: string[]): string {
  const more = paths.length > 8 ? `, and ${paths.length - 8} more` : '';
  return paths.slice(0, 8).join(', ') + more;
}

function pointsOutside({ kind, path, content }: ManifestEntry): boolean {
  return (
    kind === 'link' && (posix.isAbsolute(content) || /^\.\.(\/|$)/.test(posix.join(parentOf(path), content)))
  );
}

/** What a user may expect on the board and will not find there, a sentence each. */
export function notesOn(build: Build): string[] {
  const left = (reason: LeftOut['reason']): string[] =>
    build.leftOut.filter((item) => item.reason === reason).map((item) => item.path);
  const groups: [string, string[], string][] = [
    ['Left out as private', left('private'), ''],
    ['Left out by ignore files', left('ignored'), ' To send one, add a line "!PATH" to .mossignore.'],
    ['Left out as neither file, folder nor link', left('special'), ''],
    [
      'Links that point outside the build',
      build.entries.filter(pointsOutside).map((entry) => entry.path),
      ' What they point to does not travel.',
    ],
  ];
  return groups
    .filter(([, paths]) => paths.length > 0)
    .map(([title, paths, advice]) => `${title}: ${listed(paths)}.${advice}`);
}
