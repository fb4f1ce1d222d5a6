// A check runs in the store's own copy of a large file. Checks take turns, and the file is checked before and after each.
import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HashCache } from '../../shared/hash-cache.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { checkHomeOf, treeIn } from './folder-record.ts';
import {
  hashesFileIn,
  homesOf,
  isLarge,
  isSameFile,
  placesOf,
  readLargeFiles,
  writeLargeFiles,
} from './large-files.ts';
import { Store } from './store.ts';
import { readStored, writeStored } from './stored.ts';
import { hasContent, look } from './tree.ts';

const MOST_REWRITTEN = 500;

/** For the whole board, since CI gives each run a folder of its own. */
const rewrittenFileIn = (checks: string): string => join(checks, '.rewritten.json');

function rewrittenPaths(home: string): string[] {
  try {
    return readStored<{ paths: string[] }>(rewrittenFileIn(dirname(home)))?.paths ?? [];
  } catch {
    return [];
  }
}

/** The apps whose stored content is this very file. */
function appsRelyingOn(agentFolder: string, file: string, { content }: ManifestEntry): string[] {
  const stats = look(file);
  return homesOf(agentFolder, 'apps').filter((app) => isSameFile(join(app, 'objects', content), stats));
}

async function hasSpareCopy(app: string, entry: ManifestEntry): Promise<boolean> {
  const hashes = new HashCache(hashesFileIn(app));
  try {
    for (const place of placesOf(app, entry.content)) if (await hasContent(hashes, place, entry)) return true;
    return false;
  } finally {
    await hashes.save();
  }
}

/** Not if a check has rewritten such a file before, nor if it is the only copy that a rollback has. */
export async function mayLend(store: Store, entry: ManifestEntry): Promise<boolean> {
  if (!isLarge(entry) || rewrittenPaths(store.home).includes(entry.path)) return false;
  for (const app of appsRelyingOn(store.agentFolder, store.pathOf(entry), entry))
    if (!(await hasSpareCopy(app, entry))) return false;
  return true;
}

/** To be called when a sync has ended. `lent` may hold files that became clones or copies. */
export async function noteLoans(store: Store, lent: ManifestEntry[]): Promise<void> {
  const files = lent.flatMap((entry) => {
    const stats = lstatSync(join(treeIn(store.home), entry.path));
    return isSameFile(store.pathOf(entry), stats) ? [{ ...entry, mtimeMs: stats.mtimeMs }] : [];
  });
  if (JSON.stringify(files) !== JSON.stringify(readLargeFiles(store.home).files))
    await writeLargeFiles(store.home, { trees: ['files'], files });
}

/** Such a file is not lent again, and the apps that relied on it get a sound copy while their trees still have one. */
export async function writeOff(home: string, entry: ManifestEntry): Promise<void> {
  const paths = [...new Set([entry.path, ...rewrittenPaths(home)])].slice(0, MOST_REWRITTEN);
  await writeStored(rewrittenFileIn(dirname(home)), { paths });
  for (const app of appsRelyingOn(dirname(dirname(home)), join(home, 'incoming', entry.content), entry)) {
    const store = new Store(join(app, 'objects'));
    await store.lacking([entry]);
    await store.hashes.save();
  }
}

/**
 * To be called when a measurement has ended in `cwd`. Gives a lent file that changed meanwhile, if another check's
 * folder has it too: the writer may then have been something that the other check left running.
 */
export async function spoiltLoan(cwd: string): Promise<string | undefined> {
  const home = checkHomeOf(cwd);
  const files = home === undefined ? [] : readLargeFiles(home).files;
  if (home === undefined || files.length === 0) return undefined;
  const [agentFolder, hashes] = [dirname(dirname(home)), new HashCache(hashesFileIn(home))];
  const others = homesOf(agentFolder, 'checks').filter((other) => other !== home);
  let spoilt: string | undefined;
  for (const entry of files) {
    // The store's name for it, since the workload may have removed its own.
    const file = join(home, 'incoming', entry.content);
    const stats = look(file);
    const isShared = others.some((other) =>
      placesOf(other, entry.content).some((place) => isSameFile(place, stats)),
    );
    if (!isShared && appsRelyingOn(agentFolder, file, entry).length === 0) continue;
    if (stats?.mtimeMs === entry.mtimeMs && (await hasContent(hashes, file, entry))) continue;
    if (isShared) spoilt ??= entry.path;
    // On a full disk, the next sync tries again.
    await writeOff(home, entry).catch(() => {});
  }
  await hashes.save();
  return spoilt;
}
