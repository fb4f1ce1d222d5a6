// Decides what is sealed, and seals it.
import { existsSync, lstatSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { refuse } from '../../../shared/error.ts';
import { decodeText, shellWord } from '../../../shared/text.ts';
import { resolveEntry, resolvePath } from '../../tools/files/path.ts';
import { Look } from '../../workspace/look.ts';
import {
  BY_PRODUCTS,
  CODE,
  FOREIGN_FOLDERS,
  PYTHON_SHADOWS,
  RUNNER_FILES,
  RUNNER_PARTS,
  TEST_GLOBS,
  TEST_OUTPUTS,
} from './conventions.ts';
import { isCompiled, textOf } from './entry.ts';
import { type FindPaths, foldersSkippedFor, globMatcher, pathFinder, userGlob } from './globs.ts';
import { importsIn } from './imports.ts';
import { digestOf, keepOriginal } from './originals.ts';
import { partOf, type Part } from './part.ts';
import { foldersAbove, isProduct } from './products.ts';
import { Reach } from './reach.ts';
import { type Named, namedBy, referencesOf } from './references.ts';
import { stoppingModules } from './sabotage.ts';
import type { ClosedGlob, SealedFile, SealReason, Seals, InstalledPackage } from './seal.ts';
import { boundsReadBy } from './bounds.ts';
import { outsideSettings } from './home.ts';
import { judgingPackages } from './installed.ts';

const OWN_FILES = { ignore: [...FOREIGN_FOLDERS, BY_PRODUCTS], gitignore: true };
const MOST_FILES = 100_000;
const MOST_BYTES = 4 * 1024 ** 3;

export interface SealRequest {
  workspace: string;
  /** The commands that will judge the work, each with the folder that it starts in. */
  commands: {
    command: string;
    cwd: string;
    why: SealReason;
    /** Given this, the files that the command names are sealed too, unless they are the workload's own. */
    workload?: string;
  }[];
  checkFiles: string[];
  protect: string[];
  unprotect: string[];
  /** A bound that this speaks of is the work's to change. */
  intent?: string;
}

/** What to seal, by path. The first reason given is kept, and sealing a whole file replaces sealing a part. */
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

async function close(find: FindPaths, root: string, glob: string, why: SealReason): Promise<ClosedGlob> {
  return { root, glob, why, present: await find(root, [glob], { ignore: foldersSkippedFor({ why }) }) };
}

async function wantConventions(find: FindPaths, workspace: string, wanted: Wanted): Promise<ClosedGlob> {
  const runnerFiles = await close(find, workspace, RUNNER_FILES, 'runner configuration');
  for (const path of runnerFiles.present) {
    if (!isProduct(workspace, path)) wanted.add(path, 'runner configuration');
  }
  const tests = (await find(workspace, TEST_GLOBS, OWN_FILES)).filter(
    (path) => !isCompiled(path) && !isProduct(workspace, path) && !(basename(path) in RUNNER_PARTS),
  );
  for (const path of tests) wanted.add(path, 'test');

  const names = Object.keys(RUNNER_PARTS);
  const found = await find(workspace, [`**/{${names.join(',')}}`], OWN_FILES);
  // pytest takes its settings from the nearest folder above the tests that it is given.
  const abovePython = new Set(
    tests.filter((path) => path.endsWith('.py')).flatMap((path) => foldersAbove(workspace, path)),
  );
  const pytestNames = names.filter((name) => RUNNER_PARTS[name]?.format === 'sections');
  const possible = [
    ...names.map((name) => join(workspace, name)),
    ...[...abovePython].flatMap((folder) => pytestNames.map((name) => join(folder, name))),
  ];
  for (const path of new Set([...found, ...possible])) {
    wanted.add(path, 'runner configuration', RUNNER_PARTS[basename(path)]);
  }
  return runnerFiles;
}

/** Also searches for a monorepo's packages, which `Reach` does not do by itself. */
async function reachOf(find: FindPaths, workspace: string, command: string, cwd: string): Promise<Reach> {
  const reach = new Reach().follow(command, cwd);
  const names = [...reach.everyPackageScripts].map(shellWord);
  if (names.length === 0) return reach;
  for (const manifest of await find(workspace, ['**/package.json'], OWN_FILES)) {
    reach.follow(`npm run ${names.join(' ')}`, dirname(manifest));
  }
  return reach;
}

async function wantReached(
  find: FindPaths,
  workspace: string,
  reach: Reach,
  why: SealReason,
  wanted: Wanted,
): Promise<void> {
  const reason = (usual: SealReason): SealReason => (why === 'holdout' ? why : usual);
  const want = (path: string, as: SealReason, part?: Part): void => {
    if (!isProduct(workspace, path)) wanted.add(path, as, part);
  };
  for (const path of reach.scripts) if (existsSync(path)) want(path, why);
  for (const { cwd, glob } of reach.testGlobs) {
    for (const path of await find(cwd, [glob], { ignore: OWN_FILES.ignore })) want(path, reason('test'));
  }
  for (const path of reach.steering) {
    want(path, reason('runner configuration'), reach.makefiles.has(path) ? { format: 'make' } : undefined);
  }
  for (const [path, names] of reach.packageScripts) {
    want(path, reason('runner configuration'), {
      format: 'json',
      keys: [['config'], ...[...names].map((name) => ['scripts', name])],
    });
  }
}

async function wantReferences(
  find: FindPaths,
  { files, folders }: Named,
  cwd: string,
  workspace: string,
  wanted: Wanted,
): Promise<ClosedGlob[]> {
  const closed = await Promise.all(
    [...folders].map((folder) => close(find, folder, '**/!(*.pyc)', 'reference data')),
  );
  const paths = [...files, ...closed.flatMap(({ present }) => present)];
  if (paths.length === 0) return closed;
  // Reference data must reach the board in every attempt, unless the user's own ignore files keep it home.
  const { scanBuild } = await import('../../device/deploy/build.ts');
  const build = await scanBuild(cwd, { workspace }).catch(() => undefined);
  const sent = build && new Set(build.entries.map(({ path }) => join(cwd, path)));
  for (const path of paths)
    wanted.add(path, sent?.has(path) === false ? 'undeployed data' : 'reference data');
  return closed;
}

/** What the sealed tests and scripts rest on. The holdout's are left out, since sealing them would reveal it. */
async function wantSupports(
  request: SealRequest,
  programs: string[],
  wanted: Wanted,
): Promise<Map<string, InstalledPackage>> {
  const { workspace, commands, intent = '' } = request;
  const judges = [...wanted]
    .filter(
      ([path, { why }]) =>
        why === 'acceptance script' ||
        why === 'probe' ||
        (why === 'test' && /\.(py|sh|[cm]?[jt]sx?)$/.test(path)),
    )
    .map(([path]) => path);
  const readers = [
    ...commands
      .filter(({ why }) => why !== 'holdout')
      .map(({ command, cwd }) => ({ path: join(cwd, 'command'), text: command })),
    ...judges.map((path) => ({ path, text: textOf(path) ?? '' })),
  ];
  for (const [path, part] of boundsReadBy(workspace, readers, intent))
    if (!wanted.has(path) && !isProduct(workspace, path)) wanted.add(path, 'bound', part);
  for (const [path, part] of outsideSettings(workspace, programs)) wanted.add(path, 'your settings', part);
  const { files, absent } = await judgingPackages(workspace, judges, programs);
  for (const path of [...files.keys(), ...absent]) wanted.add(path, 'installed package');
  return files;
}

function markOutputs(workspace: string, files: SealedFile[]): SealedFile[] {
  const isOutput = globMatcher(workspace, TEST_OUTPUTS);
  const isCode = globMatcher(workspace, [`**/*.${CODE}`]);
  return files.map((file) =>
    file.why === 'test' && isOutput(file.path) && !isCode(file.path) ? { ...file, isOutput: true } : file,
  );
}

/** The holdout's files are left out, since a verdict that depended on them would reveal the holdout. */
function importsOf(files: SealedFile[]): string[] {
  const code = files.filter(
    ({ why, path }) =>
      why === 'acceptance script' || (why === 'test' && /\.(py|sh|[cm]?[jt]sx?)$/.test(path)),
  );
  return [...new Set(code.flatMap(({ path }) => importsIn(path, textOf(path) ?? '')))];
}

function refuseTooMuch(paths: string[]): void {
  const bytes = paths.reduce((sum, path) => sum + (existsSync(path) ? statSync(path).size : 0), 0);
  if (paths.length <= MOST_FILES && bytes <= MOST_BYTES) return;
  refuse(
    'There are more than 100,000 files, or 4 GB, to seal.',
    'Release the large test data with --unprotect FOLDER.',
  );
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
  const look = new Look();
  const find = pathFinder(look);
  const wanted = new Wanted();
  const closed: ClosedGlob[] = [];
  const unwritten: string[] = [];
  const placedAt = Date.now();
  const reaches: Reach[] = [];

  for (const path of request.checkFiles) wanted.add(path, 'check file');
  for (const { command, cwd, why, workload } of request.commands) {
    const reach = await reachOf(find, workspace, command, cwd);
    reaches.push(reach);
    await wantReached(find, workspace, reach, why, wanted);
    if (workload !== undefined)
      closed.push(
        ...(await wantReferences(
          find,
          referencesOf(command, cwd, namedBy(workload, cwd)),
          cwd,
          workspace,
          wanted,
        )),
      );
    for (const folder of reach.pythonFolders)
      closed.push(await close(find, folder, PYTHON_SHADOWS, 'runner configuration'));
    if (why !== 'holdout') unwritten.push(...[...reach.scripts].filter((path) => !existsSync(path)));
  }
  for (const pattern of request.protect) {
    const glob = await close(find, workspace, userGlob(workspace, pattern), 'protected');
    for (const path of glob.present) wanted.add(path, 'protected');
    closed.push(glob);
  }
  closed.push(await wantConventions(find, workspace, wanted));
  const programs = [...new Set(reaches.flatMap((reach) => [...reach.programs]))];
  const installed = await wantSupports(request, programs, wanted);
  for (const name of ['config.json', 'mcp.json']) wanted.add(join(workspace, '.moss', name), 'moss settings');

  const released = request.unprotect.map((pattern) => userGlob(workspace, pattern));
  const isReleased = globMatcher(workspace, released);
  const kept = [...wanted].filter(([path]) => !isReleased(path));
  refuseTooMuch(kept.map(([path]) => path));
  const files: SealedFile[] = [];
  for (const [path, { why, part }] of kept) {
    const of = why === 'protected' ? undefined : installed.get(path);
    files.push({ ...(await seal(store, path, why, part)), ...(of && { of }) });
  }
  const seals: Seals = {
    workspace,
    placedAt,
    files: markOutputs(workspace, files),
    closed,
    released,
    unwritten,
    testPrograms: reaches
      .flatMap((reach) => [...reach.testPrograms])
      .filter((path) => path.startsWith(workspace + sep))
      .map((path) => ({ path, wasCompiled: isCompiled(path) })),
    programs,
    imports: importsOf(files),
    stoppedBefore: [],
  };
  return { ...seals, stoppedBefore: stoppingModules(seals, look) };
}
