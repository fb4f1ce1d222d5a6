// Decides what is sealed, and seals it.
import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  statSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { Exit, MossError } from '../../../shared/error.ts';
import { decodeText } from '../../../shared/text.ts';
import { resolveEntry, resolvePath } from '../../tools/files/path.ts';
import {
  BY_PRODUCTS,
  FOREIGN_FOLDERS,
  PYTHON_SHADOWS,
  RUNNER_FILES,
  RUNNER_PARTS,
  TEST_GLOBS,
} from './conventions.ts';
import { findPaths, foldersSkippedFor, globMatcher, userGlob } from './globs.ts';
import { digestOf, keepOriginal } from './originals.ts';
import { partOf, type Part } from './part.ts';
import { Reach } from './reach.ts';
import type { ClosedGlob, SealedFile, SealReason, Seals } from './seal.ts';

const MOST_FILES = 100_000;
const MOST_BYTES = 4 * 1024 ** 3;

export interface SealRequest {
  workspace: string;
  /** The commands that will judge the work, each with the folder that it starts in. */
  commands: { command: string; cwd: string; why: SealReason }[];
  checkFiles: string[];
  protect: string[];
  unprotect: string[];
}

/** What to seal, by path. The first reason stands, and a whole file outranks a part of it. */
class Wanted extends Map<string, { why: SealReason; part?: Part }> {
  add(path: string, why: SealReason, part?: Part): void {
    const entry = resolveEntry('/', path);
    const earlier = this.get(entry);
    if (earlier && !earlier.part) return;
    const merged: Part | undefined =
      earlier?.part?.format === 'json' && part?.format === 'json'
        ? { format: 'json', keys: [...earlier.part.keys, ...part.keys] }
        : part;
    this.set(entry, { why: earlier?.why ?? why, part: merged });
    // A link and what it leads to can each be changed without the other.
    if (existsSync(entry) && resolvePath('/', entry) !== entry) this.add(resolvePath('/', entry), why, part);
  }
}

function isCompiled(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  const start = Buffer.alloc(4);
  const file = openSync(path, 'r');
  readSync(file, start);
  closeSync(file);
  return ['7f454c46', 'cffaedfe'].includes(start.toString('hex'));
}

async function close(root: string, glob: string, why: SealReason): Promise<ClosedGlob> {
  return { root, glob, why, present: await findPaths(root, [glob], { ignore: foldersSkippedFor({ why }) }) };
}

async function wantConventions(workspace: string, wanted: Wanted): Promise<ClosedGlob> {
  const walk = { ignore: [...FOREIGN_FOLDERS, BY_PRODUCTS], gitignore: true };
  const runnerFiles = await close(workspace, RUNNER_FILES, 'runner configuration');
  for (const path of runnerFiles.present) wanted.add(path, 'runner configuration');
  for (const path of await findPaths(workspace, TEST_GLOBS, walk)) {
    if (!isCompiled(path) && !(basename(path) in RUNNER_PARTS)) wanted.add(path, 'test');
  }
  const names = Object.keys(RUNNER_PARTS);
  const found = await findPaths(workspace, [`**/{${names.join(',')}}`], walk);
  for (const path of new Set([...found, ...names.map((name) => join(workspace, name))])) {
    wanted.add(path, 'runner configuration', RUNNER_PARTS[basename(path)]);
  }
  return runnerFiles;
}

function wantReached(reach: Reach, why: SealReason, wanted: Wanted): void {
  const steering = why === 'holdout' ? why : 'runner configuration';
  for (const path of reach.scripts) if (existsSync(path)) wanted.add(path, why);
  for (const path of reach.steering) wanted.add(path, steering);
  for (const [path, names] of reach.packageScripts) {
    wanted.add(path, steering, {
      format: 'json',
      keys: [['config'], ...[...names].map((name) => ['scripts', name])],
    });
  }
}

function refuseTooMuch(paths: string[]): void {
  const bytes = paths.reduce((sum, path) => sum + (existsSync(path) ? statSync(path).size : 0), 0);
  if (paths.length <= MOST_FILES && bytes <= MOST_BYTES) return;
  throw new MossError(Exit.usage, 'There are more than 100,000 files, or 4 GB, to seal.', {
    next: 'Release the large test data with --unprotect FOLDER.',
  });
}

async function seal(
  store: string,
  path: string,
  why: SealReason,
  part: Part | undefined,
): Promise<SealedFile> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) return { path, why, digest: null, mode: 0, link: readlinkSync(path) };
  const digest = await digestOf(path);
  if (digest !== null) await keepOriginal(store, path, digest);
  const file = { path, why, digest, mode: stats?.mode ?? 0 };
  if (!part) return file;
  return {
    ...file,
    part: { of: part, held: partOf(digest === null ? '' : decodeText(readFileSync(path)), part) },
  };
}

/** `store` is the folder that takes the originals. */
export async function placeSeals(request: SealRequest, store: string): Promise<Seals> {
  const { workspace } = request;
  const wanted = new Wanted();
  const closed: ClosedGlob[] = [];
  const unwritten: string[] = [];
  const placedAt = Date.now();
  let changesModes = false;

  for (const path of request.checkFiles) wanted.add(path, 'check file');
  for (const { command, cwd, why } of request.commands) {
    const reach = new Reach().follow(command, cwd);
    wantReached(reach, why, wanted);
    changesModes ||= reach.programs.has('chmod');
    for (const folder of reach.pythonFolders)
      closed.push(await close(folder, PYTHON_SHADOWS, 'runner configuration'));
    if (why !== 'holdout') unwritten.push(...[...reach.scripts].filter((path) => !existsSync(path)));
  }
  for (const pattern of request.protect) {
    const glob = await close(workspace, userGlob(workspace, pattern), 'protected');
    for (const path of glob.present) wanted.add(path, 'protected');
    closed.push(glob);
  }
  closed.push(await wantConventions(workspace, wanted));
  for (const name of ['config.json', 'mcp.json']) wanted.add(join(workspace, '.moss', name), 'moss settings');

  const released = request.unprotect.map((pattern) => userGlob(workspace, pattern));
  const isReleased = globMatcher(workspace, released);
  const kept = [...wanted].filter(([path]) => !isReleased(path));
  refuseTooMuch(kept.map(([path]) => path));
  const files: SealedFile[] = [];
  for (const [path, { why, part }] of kept) files.push(await seal(store, path, why, part));
  return { workspace, placedAt, files, closed, released, unwritten, changesModes };
}
