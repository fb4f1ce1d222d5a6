// A check's lasting folder. A verdict must speak of the deployed files alone, so beside them it holds only what
// the check's build made, and what the workload wrote when it ran with these very files.
import { chmodSync, lutimesSync, readlinkSync, renameSync, symlinkSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { FolderTarget__Output } from '../../shared/generated/moss/board/v1/FolderTarget.ts';
import type { SyncOutcome } from '../../shared/generated/moss/board/v1/SyncOutcome.ts';
import { breathe } from '../../shared/hashing.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import {
  productsFileIn,
  readProducts,
  stampOf,
  stateFileIn,
  treeIn,
  type FolderState,
  type Products,
} from './folder-record.ts';
import { clearOut, isBytecode, type Fate } from './kept.ts';
import { copy, Store } from './store.ts';
import { readStored, writeStored } from './stored.ts';
import { contentOf, intactFiles, look, placeFolder, remove, removeExtras, setMode, under } from './tree.ts';
import { beginUpload, lacking, type Caller } from './upload.ts';

interface Sync {
  tree: string;
  store: Store;
  entries: ManifestEntry[];
  before: Map<string, string>;
  intact: Map<string, Stats>;
  isClean: boolean;
}

/** To `make`, a built file dated in the future is newer than any edit, so it would keep old code. */
async function holdsFutureTime(tree: string): Promise<boolean> {
  for await (const [, stats] of under(tree)) {
    if (Math.max(stats.mtimeMs, stats.ctimeMs) > Date.now() + 1) return true;
  }
  return false;
}

/** A build need not notice that one of its products was changed, nor make it again once it is gone. */
async function holdsAlteredProduct(tree: string, products: Products): Promise<boolean> {
  for (const [path, stamp] of products) {
    await breathe();
    const stats = look(join(tree, path));
    if (stats && stampOf(stats) !== stamp && !isBytecode(path)) return true;
  }
  return false;
}

/** Few builds remove what they made of a source that is gone: colcon's install/ would go on offering a deleted node. */
function holdsOrphan({ before, entries }: Pick<Sync, 'before' | 'entries'>, products: Products): boolean {
  const stemOf = (path: string): string => basename(path).replace(/(?<=.)\..*/s, '');
  const listed = new Set(entries.map(({ path }) => path));
  const gone = new Set([...before.keys()].filter((path) => !listed.has(path)).map(stemOf));
  return gone.size > 0 && [...products.keys()].some((path) => !before.has(path) && gone.has(stemOf(path)));
}

/**
 * Leaves only what can be overwritten without loss, and what the workload wrote up to `leftoversUntil`, by the
 * board's clock. Gives those leftovers, and a sentence on what was kept elsewhere.
 */
async function sweep(
  home: string,
  { tree, before, intact, isClean }: Sync,
  products: Products,
  leftoversUntil: { ofWorkload: number; ofPython: number },
): Promise<{ leftovers: string[]; notes: string[] }> {
  const leftovers: string[] = [];
  async function fateOf(path: string, stats: Stats): Promise<Fate> {
    if (intact.has(path)) return 'stay';
    if (products.get(path) === stampOf(stats)) return isClean ? 'delete' : 'stay';
    if (before.has(path)) {
      const content = stats.isDirectory() ? '' : await contentOf(join(tree, path), stats);
      return content === before.get(path) ? 'stay' : 'keep';
    }
    if (isBytecode(path)) return stats.ctimeMs <= leftoversUntil.ofPython ? 'stay' : 'delete';
    // A folder's own times move with whatever comes and goes in it.
    const writtenMs = stats.isDirectory() ? stats.birthtimeMs : stats.ctimeMs;
    if (writtenMs > leftoversUntil.ofWorkload) return 'keep';
    leftovers.push(path);
    return 'stay';
  }
  return { leftovers, notes: await clearOut(home, tree, fateOf) };
}

/** Python trusts a .pyc whose source has the same size and the same whole second. */
async function leaveSecondOf({ tree }: Sync, changing: ManifestEntry[]): Promise<void> {
  const times = changing.map((entry) => look(join(tree, entry.path))?.mtimeMs ?? 0);
  const nextSecond = (Math.floor(times.reduce((a, b) => Math.max(a, b), 0) / 1000) + 1) * 1000;
  const wait = nextSecond + 2 - Date.now();
  if (wait > 0) await setTimeout(Math.min(wait, 1002));
}

function touch(path: string): void {
  const now = new Date();
  lutimesSync(path, now, now);
}

/** Content that has only moved, or been copied, on the host need not travel again. */
function sourcesOnBoard(
  { tree, before, store }: Sync,
  signal: AbortSignal,
): (entry: ManifestEntry) => Promise<boolean> {
  const places = new Map([...before].map(([path, content]) => [content, join(tree, path)]));
  return async (entry) => {
    if (await store.holds(entry, signal)) return true;
    const place = places.get(entry.content);
    const stats = place === undefined ? undefined : look(place);
    if (place === undefined || !stats?.isFile() || stats.size !== entry.size) return false;
    return store.adopt(place, entry, signal).catch(() => false);
  };
}

/** Gives how many files and links it wrote. */
async function layOut(
  { tree, store, entries, before, intact, isClean }: Sync,
  stale: ManifestEntry[],
): Promise<number> {
  const lastUse = new Map(stale.map((entry) => [entry.content, entry]));
  let changed = stale.length;
  await placeFolder(tree, 0o755);
  for (const entry of entries) {
    const path = join(tree, entry.path);
    const kept = intact.get(entry.path);
    await breathe();
    if (entry.kind === 'folder') {
      await placeFolder(path, entry.mode);
    } else if (entry.kind === 'link') {
      if (!isClean && look(path)?.isSymbolicLink() && readlinkSync(path) === entry.content) continue;
      await remove(path);
      symlinkSync(entry.content, path);
      changed++;
    } else if (kept) {
      setMode(path, kept, entry.mode);
      if (isClean || before.get(entry.path) !== entry.content) touch(path);
    } else {
      await remove(path);
      if (lastUse.get(entry.content) === entry) renameSync(store.pathOf(entry), path);
      else await copy(store.pathOf(entry), path, entry.size);
      chmodSync(path, entry.mode);
      touch(path);
    }
  }
  await removeExtras(tree, entries, (path) => isClean || before.has(path));
  return changed;
}

export async function syncFolder(
  home: string,
  { clean, build, run, measuredUntilMs }: FolderTarget__Output & { measuredUntilMs: number },
  caller: Caller,
): Promise<SyncOutcome> {
  const { signal } = caller;
  const [tree, stateFile] = [treeIn(home), stateFileIn(home)];
  const store = new Store(join(home, 'incoming'));
  const [state, products] = [readStored<FolderState>(stateFile), readProducts(home)];
  const { entries, digest, toCome, fetch } = await beginUpload(caller, { home, tree });
  const before = new Map(state?.deployed);
  const intact = await intactFiles(tree, entries, signal);

  const hasFutureTime = (state?.syncedAt ?? 0) > Date.now() || (await holdsFutureTime(tree));
  const canBuildOn =
    state?.build === build && !state.needsClean && !holdsOrphan({ before, entries }, products);
  const isClean = clean || hasFutureTime || !canBuildOn || (await holdsAlteredProduct(tree, products));
  if (isClean && state) await writeStored(stateFile, { ...state, needsClean: true });
  const sync: Sync = { tree, store, entries, before, intact, isClean };
  const workload = `${digest} ${run}`;
  const ofPython = isClean ? -1 : measuredUntilMs;
  const ofWorkload = state?.workload === workload ? ofPython : -1;
  const { leftovers, notes } = await sweep(home, sync, products, { ofWorkload, ofPython });
  // Tell the user now, since the upload may still fail.
  for (const note of notes) caller.tell({ note });
  if (isClean) await remove(productsFileIn(home));

  const stale = entries.filter((entry) => entry.kind === 'file' && !intact.has(entry.path));
  const wanted = await lacking(stale, sourcesOnBoard(sync, signal));
  await store.needRoomFor(await toCome(wanted, (rest) => store.hasRoomFor(rest)));
  await fetch(wanted, store);

  if (!isClean) await leaveSecondOf(sync, stale);

  const deployed = entries.map(({ path, content }): [string, string] => [path, content]);
  const unsettled = deployed.filter(([path, content]) => before.get(path) !== content);
  if (isClean || unsettled.length > 0) {
    const either = [...new Map([...before, ...unsettled.map(([path]) => [path, '?'] as const)])];
    await writeStored(stateFile, { deployed: either, syncedAt: Date.now(), build, needsClean: isClean });
  }
  const changed = await layOut(sync, stale);
  const synced: FolderState = { deployed, syncedAt: Date.now(), build, workload, leftovers };
  await writeStored(stateFile, synced);
  await store.keepOnly(new Set());
  return { path: tree, changed, hasFutureTime };
}
