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
  keptAs,
  productsFileIn,
  readProducts,
  readState,
  stampOf,
  treeIn,
  writeState,
  type FolderState,
  type Products,
} from './folder-record.ts';
import { clearOut, isBytecode, type Fate } from './kept.ts';
import { isLarge, isSameFile, readLargeFiles, share } from './large-files.ts';
import { mayLend, noteLoans, writeOff } from './lending.ts';
import { copy, Store } from './store.ts';
import {
  contentOf,
  hasContent,
  intactFiles,
  look,
  placeFolder,
  remove,
  removeExtras,
  setMode,
  under,
  type Intact,
} from './tree.ts';
import { beginUpload, type Caller } from './upload.ts';

interface Sync {
  tree: string;
  store: Store;
  entries: ManifestEntry[];
  before: Map<string, string>;
  intact: Intact;
  isClean: boolean;
}

/** To `make`, a built file dated in the future is newer than any edit, so it would keep old code. */
async function holdsFutureTime(tree: string, intact: Intact): Promise<boolean> {
  for await (const [, stats] of under(tree, intact)) {
    if (Math.max(stats.mtimeMs, stats.ctimeMs) > Date.now() + 1) return true;
  }
  return false;
}

/** A build need not notice that one of its products was changed, nor make it again once it is gone. */
async function holdsAlteredProduct(tree: string, products: Products, intact: Intact): Promise<boolean> {
  for (const [path, stamp] of products) {
    await breathe();
    const stats = look(join(tree, path));
    // The times of a file that is lent to several checks move with each of them.
    if (stats && stats.nlink > 1 && intact.has(path)) continue;
    if (stats && stampOf(stats) !== stamp && !isBytecode(path)) return true;
  }
  return false;
}

/** Few builds remove what they made of a source that is gone: colcon's install/ would go on offering a deleted node. */
function holdsOrphan({ before, entries }: Pick<Sync, 'before' | 'entries'>, products: Products): boolean {
  const stemOf = (path: string): string => basename(path).replace(/(?<=.)\..*/s, '');
  if (products.size === 0) return false;
  const listed = new Set(entries.map(({ path }) => path));
  const gone = new Set([...before.keys()].filter((path) => !listed.has(path)).map(stemOf));
  return gone.size > 0 && [...products.keys()].some((path) => !before.has(path) && gone.has(stemOf(path)));
}

/**
 * Leaves only what can be overwritten without loss, and what the workload wrote up to `leftoversUntil`, by the
 * board's clock. Gives those leftovers, and a sentence on what was kept elsewhere.
 */
async function sweep(
  { tree, store, before, intact, isClean }: Sync,
  products: Products,
  leftoversUntil: { ofWorkload: number; ofPython: number },
  keep: (stats: Stats, wasDeployed: boolean) => Fate,
): Promise<{ leftovers: string[]; notes: string[] }> {
  const leftovers = new Set<string>();
  async function fateOf(path: string, stats: Stats): Promise<Fate> {
    if (products.get(path) === stampOf(stats)) return isClean ? 'delete' : 'stay';
    if (before.has(path)) {
      const content = stats.isDirectory() ? '' : await contentOf(store.hashes, join(tree, path), stats);
      return content === before.get(path) ? 'stay' : keep(stats, true);
    }
    if (isBytecode(path)) return stats.ctimeMs <= leftoversUntil.ofPython ? 'stay' : 'delete';
    // A folder's own times move with whatever comes and goes in it.
    const writtenMs = stats.isDirectory() ? stats.birthtimeMs : stats.ctimeMs;
    if (writtenMs > leftoversUntil.ofWorkload) return keep(stats, false);
    leftovers.add(path);
    return 'stay';
  }
  const notes = await clearOut(store.home, tree, fateOf, intact);
  return { leftovers: [...leftovers], notes };
}

/**
 * Python trusts a .pyc whose source has the same size and the same whole second, so this waits for the next second
 * if a file is about to get a size that it has had in this one. Gives the versions that this second has then seen.
 */
async function leaveSecondOf(
  { tree }: Sync,
  changing: ManifestEntry[],
  earlier: FolderState['replaced'],
): Promise<FolderState['replaced']> {
  const second = Math.floor((Date.now() - 2) / 1000);
  const files = new Set(earlier?.second === second ? earlier.files : []);
  for (const { path } of changing) {
    const stats = look(join(tree, path));
    if (stats && stats.mtimeMs >= second * 1000) files.add(`${stats.size} ${path}`);
  }
  if (!changing.some(({ size, path }) => files.has(`${size} ${path}`))) return { second, files: [...files] };
  await setTimeout(Math.max(0, (second + 1) * 1000 + 2 - Date.now()));
  return undefined;
}

function touch(path: string): void {
  const now = new Date();
  lutimesSync(path, now, now);
}

/** Content that has only moved, or been copied, on the host need not travel again. */
function placesIn(
  { tree, before }: Sync,
  stale: ManifestEntry[],
): (entry: ManifestEntry) => string | undefined {
  const [needed, places] = [new Set(stale.map(({ content }) => content)), new Map<string, string>()];
  for (const [path, content] of before) if (needed.has(content)) places.set(content, join(tree, path));
  return ({ content }) => places.get(content);
}

/** The large files that may be links to the store. Two paths of one folder never share a file. */
async function loansFor(store: Store, entries: ManifestEntry[]): Promise<Set<ManifestEntry>> {
  const loans = new Map<string, ManifestEntry>();
  for (const entry of entries.filter(isLarge))
    if (!loans.has(entry.content) && (await mayLend(store, entry))) loans.set(entry.content, entry);
  return new Set(loans.values());
}

/** Gives how many files and links it wrote. With `isTight`, there is no room for the store to keep its copies. */
async function layOut(
  { tree, store, entries, before, intact, isClean }: Sync,
  stale: ManifestEntry[],
  { loans, isTight }: { loans: Set<ManifestEntry>; isTight: boolean },
): Promise<number> {
  const lastUse = new Map(isTight ? stale.map((entry) => [entry.content, entry]) : []);
  let changed = stale.length;
  await placeFolder(tree, 0o755);
  for (const entry of entries) {
    const [path, mode] = [`${tree}/${entry.path}`, intact.get(entry.path)];
    const isNew = isClean || before.get(entry.path) !== entry.content;
    if (mode === entry.mode && !isNew) continue;
    await breathe();
    if (entry.kind === 'folder') {
      await placeFolder(path, entry.mode);
    } else if (entry.kind === 'link') {
      if (!isClean && look(path)?.isSymbolicLink() && readlinkSync(path) === entry.content) continue;
      await remove(path);
      symlinkSync(entry.content, path);
      changed++;
    } else if (mode !== undefined) {
      setMode(path, mode, entry.mode);
      if (isNew) touch(path);
    } else {
      await remove(path);
      const stored = store.pathOf(entry);
      const isPlaced = loans.has(entry) && (await share(stored, path));
      if (!isPlaced && lastUse.get(entry.content) === entry && look(stored)?.nlink === 1)
        renameSync(stored, path);
      else if (!isPlaced) await copy(stored, path, entry.size);
      chmodSync(path, entry.mode);
      touch(path);
    }
  }
  await removeExtras(tree, entries, intact, (path) => isClean || before.has(path));
  return changed;
}

function* pairsOf(entries: ManifestEntry[]): Generator<[string, string]> {
  for (const { path, content } of entries) yield [path, content];
}

/** What may lie at each path while a sync is under way. */
function* duringSync(before: Map<string, string>, unsettled: Set<string>): Generator<[string, string]> {
  for (const pair of before) if (!unsettled.has(pair[0])) yield pair;
  for (const path of unsettled) yield [path, '?'];
}

export async function syncFolder(
  home: string,
  { clean, build, run, measuredUntilMs }: FolderTarget__Output & { measuredUntilMs: number },
  caller: Caller,
): Promise<SyncOutcome> {
  const { signal } = caller;
  const tree = treeIn(home);
  const store = new Store(join(home, 'incoming'));
  const { hashes } = store;
  const { entries, digest, toCome, fetch } = await beginUpload(caller, { home, tree });
  const [{ state, before }, products] = [readState(home, entries), readProducts(home)];
  for (const lent of readLargeFiles(home).files) {
    if (store.lists(lent) && !(await hasContent(hashes, store.pathOf(lent), lent, signal)))
      await writeOff(home, lent);
  }
  const allowed = await loansFor(store, entries);
  const mayBeLinked = (entry: ManifestEntry, stats: Stats): boolean =>
    allowed.has(entry) && isSameFile(store.pathOf(entry), stats);
  const { intact, latestMs } = await intactFiles(tree, entries, { hashes, signal, mayBeLinked });

  const hasFutureTime =
    Math.max(state?.syncedAt ?? 0, latestMs - 1) > Date.now() || (await holdsFutureTime(tree, intact));
  const canBuildOn =
    state?.build === build && !state.needsClean && !holdsOrphan({ before, entries }, products);
  const isClean =
    clean || hasFutureTime || !canBuildOn || (await holdsAlteredProduct(tree, products, intact));
  if (isClean && state) await writeState(home, { ...state, needsClean: true }, before);
  const sync: Sync = { tree, store, entries, before, intact, isClean };
  const workload = `${digest} ${run}`;
  const ofPython = isClean ? -1 : measuredUntilMs;
  const ofWorkload = state?.workload === workload ? ofPython : -1;
  const { leftovers, notes } = await sweep(sync, products, { ofWorkload, ofPython }, (stats, wasDeployed) =>
    keptAs(stats, wasDeployed, state, measuredUntilMs),
  );
  // Tell the user now, since the upload may still fail.
  for (const note of notes) caller.tell({ note });
  if (isClean) await remove(productsFileIn(home));

  const stale = entries.filter((entry) => entry.kind === 'file' && !intact.has(entry.path));
  const wanted = await store.lacking(stale, { signal, placeOf: placesIn(sync, stale) });
  const needed = await toCome(wanted, (rest) => store.hasRoomFor(rest));
  if (!(await store.hasRoomFor(needed))) await store.keepOnly(entries);
  await store.needRoomFor(needed, (note) => caller.tell({ note }));
  await fetch(wanted, store);

  // By now the store may have taken a file that an app relies on.
  const loans = stale.some(isLarge) ? await loansFor(store, entries) : allowed;
  const isTight = !(await store.hasRoomFor(stale.filter((entry) => !loans.has(entry))));
  const replaced = isClean ? undefined : await leaveSecondOf(sync, stale, state?.replaced);
  const unsettled = new Set(
    entries.filter(({ path, content }) => before.get(path) !== content).map(({ path }) => path),
  );
  if (isClean || unsettled.size > 0)
    await writeState(
      home,
      { syncedAt: Date.now(), build, needsClean: isClean, replaced },
      duringSync(before, unsettled),
    );
  const changed = await layOut(sync, stale, { loans, isTight });
  await noteLoans(store, [...loans]);
  const syncedAt = Date.now();
  const runsSince = leftovers.length > 0 ? (state?.runsSince ?? state?.syncedAt) : syncedAt;
  await writeState(home, { syncedAt, build, workload, leftovers, runsSince, replaced }, pairsOf(entries));
  await store.keepOnly(entries);
  await hashes.save();
  return { path: tree, changed, hasFutureTime };
}
