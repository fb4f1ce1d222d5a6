// A check's lasting folder: the deployed files follow the host, and what was built among them stays.
import { chmodSync, lutimesSync, readlinkSync, renameSync, symlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { SyncOutcome } from '../../shared/generated/moss/board/v1/SyncOutcome.ts';
import { breathe } from '../../shared/hashing.ts';
import type { Entry } from '../../shared/manifest.ts';
import { copy, Store } from './store.ts';
import { readStored, writeStored } from './stored.ts';
import { removeStrays } from './strays.ts';
import {
  canList,
  childrenOf,
  intactFiles,
  look,
  placeFolder,
  remove,
  removeExtras,
  setMode,
} from './tree.ts';
import { beginUpload, lacking, type Caller } from './upload.ts';

interface FolderState {
  /** Each path that came from the host, with its content. While a sync is under way, '?' where that changes. */
  deployed: [path: string, content: string][];
  /** By the board's clock. */
  syncedAt: number;
  /** Set until a clean has been seen through, since half of one can remove the reason for it. */
  needsClean?: boolean;
}

interface Sync {
  tree: string;
  store: Store;
  entries: Entry[];
  before: Map<string, string>;
  intact: Map<string, Stats>;
  isClean: boolean;
}

/** `make` takes a product from the future as newer than any edit, and so would keep old code. */
async function holdsFutureTime(path: string | Buffer, signal: AbortSignal): Promise<boolean> {
  const stats = look(path);
  if (!stats) return false;
  if (Math.max(stats.mtimeMs, stats.ctimeMs) > Date.now() + 1) return true;
  if (!stats.isDirectory() || !canList(path)) return false;
  await breathe(signal);
  for (const child of childrenOf(path)) if (await holdsFutureTime(child, signal)) return true;
  return false;
}

/** Python trusts a .pyc whose source has the same size and the same whole second. */
async function leaveSecondOf({ tree }: Sync, changing: Entry[]): Promise<void> {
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
): (entry: Entry) => Promise<boolean> {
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
  stale: Entry[],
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

export const treeIn = (home: string): string => join(home, 'files');

export async function syncFolder(
  home: string,
  { clean, strayAfterMs }: { clean: boolean; strayAfterMs?: number },
  caller: Caller,
): Promise<SyncOutcome> {
  const { signal } = caller;
  const [tree, stateFile] = [treeIn(home), join(home, 'folder.json')];
  const store = new Store(join(home, 'incoming'));
  const state = readStored<FolderState>(stateFile);
  const { entries, fetch } = await beginUpload(caller);
  const before = new Map(state?.deployed);
  const intact = await intactFiles(tree, entries, signal);
  const sync: Sync = { tree, store, entries, before, intact, isClean: false };

  const stale = entries.filter((entry) => entry.kind === 'file' && !intact.has(entry.path));
  const wanted = await lacking(stale, sourcesOnBoard(sync, signal));
  store.needRoomFor(wanted);
  await fetch(wanted, store);

  const clockWentBack = (state?.syncedAt ?? 0) > Date.now() || (await holdsFutureTime(tree, signal));
  // Without its record, a file that the host has deleted cannot be told from a product.
  const isClean = clean || clockWentBack || state === undefined || state.needsClean === true;
  if (!isClean) await leaveSecondOf(sync, stale);

  const deployed = entries.map(({ path, content }): [string, string] => [path, content]);
  const unsettled = deployed.filter(([path, content]) => before.get(path) !== content);
  if (isClean || unsettled.length > 0) {
    const either = [...new Map([...before, ...unsettled.map(([path]) => [path, '?'] as const)])];
    await writeStored(stateFile, { deployed: either, syncedAt: Date.now(), needsClean: isClean });
  }
  const changed = await layOut({ ...sync, isClean }, stale);
  await writeStored(stateFile, { deployed, syncedAt: Date.now() } satisfies FolderState);
  await store.keepOnly(new Set());
  const strays = strayAfterMs === undefined ? [] : await removeStrays(tree, entries, strayAfterMs);
  return { path: tree, changed, clockWentBack, strays };
}
