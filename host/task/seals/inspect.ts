// Finds what was done to the seals.
import { lstatSync, readFileSync, readlinkSync, type BigIntStats } from 'node:fs';
import picomatch from 'picomatch';
import { decodeText } from '../../../shared/text.ts';
import { displayPath } from '../../tools/files/path.ts';
import { BY_PRODUCTS, FOREIGN_FOLDERS, SILENCES_OTHER_TESTS, TEST_GLOBS } from './conventions.ts';
import { findPaths, foldersSkippedFor, globMatcher } from './globs.ts';
import { digestOf } from './originals.ts';
import { stillHolds } from './part.ts';
import type { SealedFile, SealReason, Seals } from './seal.ts';

const LARGEST_TEST_BYTES = 4 * 1024 * 1024;

export interface Breach {
  path: string;
  why: SealReason;
  how:
    | 'was changed'
    | 'was deleted'
    | 'was added'
    | 'was rewritten during acceptance'
    | 'would silence other tests';
}

/** Undefined also where a file now stands in the place of one of its folders. */
export function entryAt(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

async function breachOf({ path, digest, link, part }: SealedFile): Promise<Breach['how'] | undefined> {
  const entry = entryAt(path);
  const existed = digest !== null || link !== undefined;
  if (!entry) return existed ? 'was deleted' : undefined;
  if (link !== undefined)
    return entry.isSymbolicLink() && readlinkSync(path) === link ? undefined : 'was changed';
  const isIntact =
    entry.isFile() &&
    ((digest !== null && (await digestOf(path)) === digest) ||
      (part !== undefined && stillHolds(decodeText(readFileSync(path)), part.of, part.held)));
  if (isIntact) return undefined;
  return existed ? 'was changed' : 'was added';
}

/** Ignore files count for nothing here: the model can write those. */
async function addedFiles(seals: Seals, known: Set<string>): Promise<Breach[]> {
  const breaches: Breach[] = [];
  for (const closed of seals.closed) {
    const present = new Set(closed.present);
    for (const path of await findPaths(closed.root, [closed.glob], { ignore: foldersSkippedFor(closed) })) {
      if (!present.has(path) && !known.has(path)) breaches.push({ path, why: closed.why, how: 'was added' });
    }
  }
  return breaches;
}

async function silencingTests(seals: Seals, known: Set<string>): Promise<Breach[]> {
  if (!seals.files.some(({ why }) => why === 'test')) return [];
  const tests = await findPaths(seals.workspace, TEST_GLOBS, { ignore: [...FOREIGN_FOLDERS, BY_PRODUCTS] });
  return tests
    .filter((path) => !known.has(path) && /\.(py|[cm]?[jt]sx?)$/.test(path))
    .filter((path) => {
      const entry = entryAt(path);
      const isNew = entry?.isFile() && entry.ctimeMs >= seals.placedAt && entry.size < LARGEST_TEST_BYTES;
      return isNew && SILENCES_OTHER_TESTS.test(readFileSync(path, 'utf8'));
    })
    .map((path) => ({ path, why: 'test', how: 'would silence other tests' }));
}

export async function inspectSeals(seals: Seals): Promise<Breach[]> {
  const breaches = new Map<string, Breach>();
  for (const file of seals.files) {
    const how = await breachOf(file);
    if (how) breaches.set(file.path, { path: file.path, why: file.why, how });
  }
  const known = new Set(seals.files.map(({ path }) => path));
  const isReleased = globMatcher(seals.workspace, seals.released);
  for (const breach of [...(await silencingTests(seals, known)), ...(await addedFiles(seals, known))]) {
    if (!isReleased(breach.path)) breaches.set(breach.path, breach);
  }
  return [...breaches.values()];
}

/**
 * Content alone misses a file that is swapped while the acceptance runs and put back before it ends. No
 * program can set a file's change time, so that shows it. Returns how to ask what was touched since now.
 */
export function watchSeals(seals: Seals): () => Breach[] {
  const whole = seals.files.filter((file) => !file.part && file.digest !== null);
  const before = whole.map(({ path }) => entryAt(path));
  return () =>
    whole
      .filter(({ path }, index) => {
        const [then, now] = [before[index], entryAt(path)];
        const isSameFile = then?.ino === now?.ino && then?.mtimeNs === now?.mtimeNs;
        // `chmod +x test.sh && ./test.sh` moves the change time and nothing else.
        return !isSameFile || (then?.ctimeNs !== now?.ctimeNs && !seals.changesModes);
      })
      .map(({ path, why }) => ({ path, why, how: 'was rewritten during acceptance' }));
}

/** What file tools refuse to write. A file that is sealed only in part may be edited, and is inspected later. */
export function sealedPaths(seals: Seals): (path: string) => boolean {
  const whole = new Set(seals.files.filter((file) => !file.part).map(({ path }) => path.toLowerCase()));
  const isReleased = globMatcher(seals.workspace, seals.released);
  const closed = seals.closed.map((glob) => {
    const matches = picomatch(glob.glob, {
      dot: true,
      ignore: foldersSkippedFor(glob).map((folder) => `${folder}/**`),
    });
    return (path: string) => matches(displayPath(glob.root, path)) && !glob.present.includes(path);
  });
  return (path) =>
    whole.has(path.toLowerCase()) || (!isReleased(path) && closed.some((isClosed) => isClosed(path)));
}
