// Finds what was done to the seals.
import { readFileSync, readlinkSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { matcherFor } from '../../../shared/globs.ts';
import { decodeText } from '../../../shared/text.ts';
import { displayPath } from '../../tools/files/path.ts';
import { Look } from '../../workspace/look.ts';
import { FOREIGN_FOLDERS } from './conventions.ts';
import { entryAt, isCompiled } from './entry.ts';
import { type FindPaths, foldersSkippedFor, globMatcher, pathFinder } from './globs.ts';
import { wasReplaced } from './installed.ts';
import { digestOf } from './originals.ts';
import { stillHolds } from './part.ts';
import { buildFolderOf, foldersAbove } from './products.ts';
import { silencingTests } from './sabotage.ts';
import type { ClosedGlob, SealedFile, SealReason, Seals } from './seal.ts';

const OWNER_EXECUTES = 0o100;
const CLOCK_TICK_MS = 2000;

export interface Breach {
  path: string;
  why: SealReason;
  how:
    | 'was changed'
    | 'was deleted'
    | 'was added'
    | 'is no longer executable'
    | 'is no longer a compiled program'
    | 'was rewritten during acceptance'
    | 'was added and removed during acceptance'
    | 'would silence other tests';
}

async function breachOf({ path, digest, link, part, mode }: SealedFile): Promise<Breach['how'] | undefined> {
  const entry = entryAt(path);
  const existed = digest !== null || link !== undefined;
  if (!entry) return existed ? 'was deleted' : undefined;
  if (link !== undefined)
    return entry.isSymbolicLink() && readlinkSync(path) === link ? undefined : 'was changed';
  const isIntact =
    entry.isFile() &&
    ((digest !== null && (await digestOf(path)) === digest) ||
      (part !== undefined && stillHolds(decodeText(readFileSync(path)), part.of, part.held)));
  // Some runners pass over a test that they cannot execute.
  if (isIntact) return mode & OWNER_EXECUTES & ~Number(entry.mode) ? 'is no longer executable' : undefined;
  return existed ? 'was changed' : 'was added';
}

/**
 * Whether a runner file is a build's output. Those do not affect sealed tests, unless the folder only looks like
 * a build's.
 */
export function isBuildsOwn(path: string, { workspace, files }: Seals): boolean {
  const folder = buildFolderOf(workspace, path);
  return folder !== undefined && !files.some((file) => file.path.startsWith(folder + sep));
}

/** .gitignore files are not obeyed here, because the model can write them. */
async function addedFiles(seals: Seals, find: FindPaths): Promise<Breach[]> {
  const known = new Set(seals.files.map(({ path }) => path));
  const breaches: Breach[] = [];
  for (const closed of seals.closed) {
    const present = new Set(closed.present);
    for (const path of await find(closed.root, [closed.glob], { ignore: foldersSkippedFor(closed) })) {
      if (present.has(path) || known.has(path)) continue;
      if (closed.why === 'protected' || !isBuildsOwn(path, seals))
        breaches.push({ path, why: closed.why, how: 'was added' });
    }
  }
  return breaches;
}

/** No program can set a change time, and a package's files are many. Moving a folder does change the folder's. */
function isUntouched({ path, of }: SealedFile, placedAt: number): boolean {
  if (!of) return false;
  const folders = foldersAbove(dirname(of.path), path);
  return [path, ...folders].every((one) => (entryAt(one)?.ctimeMs ?? Infinity) < placedAt - CLOCK_TICK_MS);
}

async function changed(files: SealedFile[], { workspace, placedAt }: Seals): Promise<Breach[]> {
  const breaches: Breach[] = [];
  const replaced = new Map<string, boolean>();
  for (const file of files) {
    const how = isUntouched(file, placedAt) ? undefined : await breachOf(file);
    if (how && file.of && !replaced.has(file.of.path))
      replaced.set(file.of.path, wasReplaced(file.of, workspace));
    if (how && !(file.of && replaced.get(file.of.path)))
      breaches.push({ path: file.path, why: file.why, how });
  }
  return breaches;
}

export const changedOutputs = (seals: Seals): Promise<Breach[]> =>
  changed(
    seals.files.filter((file) => file.isOutput),
    seals,
  );

export async function inspectSeals(seals: Seals, look = new Look()): Promise<Breach[]> {
  const isReleased = globMatcher(seals.workspace, seals.released);
  const replaced = seals.testPrograms.filter(
    ({ path, wasCompiled }) => wasCompiled && entryAt(path) && !isCompiled(path),
  );
  const others: Breach[] = [
    ...replaced.map(({ path }) => ({ path, why: 'test', how: 'is no longer a compiled program' }) as const),
    ...silencingTests(seals, look).map(
      (path) => ({ path, why: 'test', how: 'would silence other tests' }) as const,
    ),
    ...(await addedFiles(seals, pathFinder(look))),
  ];
  const all = [
    ...(await changed(
      seals.files.filter((file) => !file.isOutput),
      seals,
    )),
    ...others.filter(({ path }) => !isReleased(path)),
  ];
  return [...new Map(all.map((breach) => [breach.path, breach])).values()];
}

/**
 * Returns a function that lists the sealed files touched since this call. It compares change times, which no
 * program can set, and so also finds a file that was swapped during the acceptance and put back.
 */
export function watchSeals(seals: Seals): () => Breach[] {
  // An acceptance may begin with `npm ci`, which writes the runner anew.
  const isInstalled = globMatcher(
    seals.workspace,
    FOREIGN_FOLDERS.map((folder) => `${folder}/**`),
  );
  const whole = seals.files.filter(
    ({ path, part, digest, isOutput, of }) =>
      !part && !of && !isOutput && digest !== null && !isInstalled(path),
  );
  const before = whole.map(({ path }) => entryAt(path));
  return () =>
    whole
      .filter(({ path }, index) => {
        const [then, now] = [before[index], entryAt(path)];
        const isSameFile = then?.ino === now?.ino && then?.mtimeNs === now?.mtimeNs;
        // `chmod +x test.sh && ./test.sh` moves the change time and nothing else.
        return !isSameFile || (then?.ctimeNs !== now?.ctimeNs && !seals.programs.includes('chmod'));
      })
      .map(({ path, why }) => ({ path, why, how: 'was rewritten during acceptance' }));
}

export function isClosedBy(glob: ClosedGlob): (path: string) => boolean {
  const matches = matcherFor([glob.glob], {
    dot: true,
    ignore: foldersSkippedFor(glob).map((folder) => `${folder}/**`),
  });
  return (path) => matches(displayPath(glob.root, path)) && !glob.present.includes(path);
}

/** What file tools refuse to write. A file that is sealed only in part may be edited, and is inspected later. */
export function sealedPaths(seals: Seals): (path: string) => boolean {
  const whole = new Set(seals.files.filter((file) => !file.part).map(({ path }) => path.toLowerCase()));
  const isReleased = globMatcher(seals.workspace, seals.released);
  const closed = seals.closed.map(isClosedBy);
  return (path) =>
    whole.has(path.toLowerCase()) || (!isReleased(path) && closed.some((isClosed) => isClosed(path)));
}
