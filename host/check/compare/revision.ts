// A git revision's files, in a scratch repository that only reads the user's. Their tree and index are not touched.
import { constants, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { refuse } from '../../../shared/error.ts';
import { isInside } from '../../../shared/paths.ts';
import { listed, scanBuild } from '../../device/deploy/build.ts';
import { identityOf } from '../../ledger/owner.ts';
import { git, gitAnswer, GitError, gitList } from '../../workspace/git.ts';
import { movedTo, real } from './moved.ts';
import { refuseBuilt, refuseWholePaths } from './unmoved.ts';
import { withRecipeIn } from './recipe.ts';

export interface Revision {
  /** The repository's top folder. */
  root: string;
  sha: string;
  /** The variables that it gets from the user, in place of its own. */
  set?: string[];
}

export interface CheckedOut {
  check: Check;
  /** Where its files are not simply the revision's. */
  notes: string[];
  /** For a check with a hostBuild: where that runs, and what completes the files after it and gives more notes. */
  unbuilt?: { folder: string; complete(): Promise<string[]> };
}

const SUBMODULE = /^160000 commit (\w+)\t(.*)$/s;

const deployed = (check: Check): string[] => [check.deploy ?? []].flat();
const trackedIn = (root: string): string[] => gitList(root, ['ls-files', '-z', '--recurse-submodules']);
const answer = (folder: string, ...args: string[]): string => gitAnswer(folder, args).replace(/\n$/, '');

/** Looks in the repository of the check's file, and then in those of what it deploys. */
export function findRevision(check: Check, name: string): Revision | undefined {
  const paths = deployed(check).map(real);
  const folders = paths.filter(existsSync).map((path) => (statSync(path).isFile() ? dirname(path) : path));
  for (const folder of [check.dir, ...folders]) {
    const root = answer(folder, 'rev-parse', '--show-toplevel');
    if (root === '' || (paths.length > 0 && !paths.some((path) => isInside(path, root)))) continue;
    const sha = answer(root, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`);
    if (/^[\da-f]+$/.test(sha)) return { root: resolve(root), sha };
  }
  return undefined;
}

/** A submodule that the user has not checked out stays empty, as it is in their tree. */
async function checkOut({ root, sha }: Revision, folder: string): Promise<void> {
  const store = resolve(root, answer(root, 'rev-parse', '--git-common-dir'));
  const format = answer(root, 'rev-parse', '--show-object-format');
  await mkdir(folder, { recursive: true });
  await git(folder, [
    'init',
    '--quiet',
    '--template=',
    ...(format === 'sha256' ? ['--object-format=sha256'] : []),
  ]);
  await writeFile(join(folder, '.git/objects/info/alternates'), `${join(store, 'objects')}\n`);
  await writeFile(join(folder, '.git/HEAD'), `${sha}\n`);
  try {
    await git(folder, ['-c', `lfs.storage=${join(store, 'lfs')}`, 'read-tree', '--reset', '-u', sha]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const why = error.message.replace(/^.*?: /, '');
    refuse(
      `The files of commit ${sha.slice(0, 12)} in ${root} cannot be had: ${why}`,
      `git -C ${root} fetch`,
    );
  }
  for (const line of gitList(root, ['ls-tree', '-r', '-z', sha])) {
    const [, pinned, path = ''] = SUBMODULE.exec(line) ?? [];
    if (pinned !== undefined && existsSync(join(root, path, '.git')))
      await checkOut({ root: join(root, path), sha: pinned }, join(folder, path));
  }
}

/** Whether the revision has nothing at this path, and no file or link on the way to it. */
function isFree(folder: string, path: string): boolean {
  let place = folder;
  for (const name of path.split('/')) {
    place = join(place, name);
    const stats = lstatSync(place, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats === undefined;
  }
  return false;
}

/** The repository, or the submodule, that a file of the checkout belongs to. */
function homeOf(file: string): string {
  return existsSync(join(dirname(file), '.git')) ? dirname(file) : homeOf(dirname(file));
}

/**
 * What git ignores and a deploy still sends, such as a model or a clip, is in no revision, so both builds get today's.
 * A file that is merely not added yet is part of the change.
 */
async function lend(check: Check, sent: string[], { root }: Revision, folder: string): Promise<string[]> {
  const tracked = new Set(trackedIn(root));
  const unadded = new Set(gitList(root, ['ls-files', '-z', '--others', '--exclude-standard']));
  const lacking = sent.filter((path) => !tracked.has(path) && isFree(folder, path));
  const lent = lacking.filter((path) => !unadded.has(path));
  const withheld = lacking.filter((path) => unadded.has(path));
  refuseBuilt(check, { root, folder, files: [...tracked, ...unadded] }, lent);
  const byHome = new Map<string, string[]>();
  for (const path of lent) {
    const copying = { mode: constants.COPYFILE_FICLONE, verbatimSymlinks: true };
    await cp(join(root, path), join(folder, path), copying);
    const home = homeOf(join(folder, path));
    byHome
      .set(home, byHome.get(home) ?? [])
      .get(home)
      ?.push(relative(home, join(folder, path)));
  }
  // The revision's ignore files may be older than the line that lets these travel. No rule holds back a tracked file.
  const adding = ['add', '--force', '--intent-to-add', '--pathspec-from-file=-', '--pathspec-file-nul'];
  for (const [home, paths] of byHome) await git(home, adding, { input: paths.join('\0') });
  return [
    ...(lent.length > 0 ? [`Git ignores these, so both builds have today's: ${listed(lent)}.`] : []),
    ...(withheld.length > 0 ? [`Not in git yet, so the baseline lacks them: ${listed(withheld)}.`] : []),
  ];
}

async function fill(
  check: Check,
  revision: Revision,
  folder: string,
  workspace: string,
): Promise<CheckedOut> {
  const { root, sha } = revision;
  await checkOut(revision, folder);
  const moved = movedTo(check, root, folder);
  const { check: old, notes } =
    check.file !== undefined && isInside(moved.dir, folder)
      ? withRecipeIn(join(moved.dir, basename(check.file)), moved, revision.set)
      : { check: moved, notes: [] };
  const places = deployed(old).filter((path) => isInside(path, folder));
  if (!(places.length > 0 && !old.hostBuild ? places : [old.dir]).some((path) => existsSync(path))) {
    refuse(
      `Commit ${sha.slice(0, 12)} has no ${relative(folder, places[0] ?? old.dir)}, so it cannot be the baseline.`,
      'Name a revision that has it. For files that git does not track, name a stored run.',
    );
  }
  const link = places.find((path) => isInside(real(path), root) && !isInside(real(path), folder));
  if (link !== undefined)
    refuse(
      `${relative(folder, link)} is a link to today's files, in the baseline too.`,
      'Deploy what it points to.',
    );
  refuseWholePaths(old, { root, folder, files: trackedIn(root) });
  const sent: string[] = [];
  for (const path of deployed(check)
    .map(real)
    .filter((one) => isInside(one, root) && existsSync(one))) {
    const build = await scanBuild(path, { workspace });
    const files = build.entries.filter(({ kind }) => kind !== 'folder');
    sent.push(...files.map((entry) => relative(root, join(build.root, entry.path)).replaceAll(sep, '/')));
  }
  if (check.deploy === undefined) notes.push('The baseline runs in a copy that has only what git tracks.');
  const complete = (): Promise<string[]> => lend(old, sent, revision, folder);
  // Git ignores what today's build made too. Lent before the build, that could pass for the revision's own.
  if (old.hostBuild) return { check: old, notes, unbuilt: { folder, complete } };
  return { check: old, notes: [...notes, ...(await complete())] };
}

/** A moss that was killed could not remove its copy. Another user's cannot be removed, and is left. */
async function removeAbandoned(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    const [, pid] = /^moss-baseline-(\d+)-\w{6}$/.exec(name) ?? [];
    if (pid !== undefined && identityOf(Number(pid)) === undefined)
      await rm(join(tmpdir(), name), { recursive: true }).catch(() => {});
  }
}

/** Today's check on the revision's files and commands, which last as long as `use` does. */
export async function withRevision<T>(
  check: Check,
  revision: Revision,
  workspace: string,
  use: (old: CheckedOut) => Promise<T>,
): Promise<T> {
  await removeAbandoned();
  const folder = realpathSync(await mkdtemp(join(tmpdir(), `moss-baseline-${process.pid}-`)));
  try {
    return await use(await fill(check, revision, folder, workspace));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
