// Each release runs in a tree of its own, which shares no file with any other.
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  symlinkSync,
  type Stats,
} from 'node:fs';
import { messageOf } from '../../shared/error.ts';
import { breathe } from '../../shared/hashing.ts';
import type { Entry } from '../../shared/manifest.ts';
import { allPids, namesIn } from '../proc.ts';
import { damaged, treePath, type Release } from './app.ts';
import { copy, type Store } from './store.ts';
import { flush } from './stored.ts';
import { hasContent, intactFiles, look, placeFolder, remove, setMode } from './tree.ts';

/** Flushes that run together share a commit of the journal. */
const FLUSHES_AT_ONCE = 64;

function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return '';
  }
}

/** Trees that are not current, and that no process runs in or has a file open in. Newest first. */
export async function idleTrees(home: string, current: string): Promise<string[]> {
  const idle = new Set(namesIn(treePath(home)).filter((name) => name !== current));
  if (idle.size === 0) return [];
  const prefix = `${realpathSync(treePath(home))}/`;
  for (const pid of allPids()) {
    await breathe();
    for (const link of ['cwd', 'exe', ...namesIn(`/proc/${pid}/fd`).map((fd) => `fd/${fd}`)]) {
      const target = targetOf(`/proc/${pid}/${link}`);
      if (target.startsWith(prefix)) idle.delete(target.slice(prefix.length).split('/')[0] ?? '');
    }
  }
  return [...idle].toSorted((a, b) => Number.parseInt(b) - Number.parseInt(a));
}

/** A retired tree. Moving its intact files is much quicker than copying, and spares the board's flash. */
export interface Donor {
  path: string;
  intact: Map<string, Stats>;
}

export async function findDonor(
  home: string,
  idle: string[],
  entries: Entry[],
  signal: AbortSignal,
): Promise<Donor> {
  if (idle[0] === undefined) return { path: '', intact: new Map() };
  const path = treePath(home, idle[0]);
  return { path, intact: await intactFiles(path, entries, signal) };
}

function takeFrom(donor: Donor, entry: Entry, path: string): boolean {
  const stats = donor.intact.get(entry.path);
  if (!stats) return false;
  try {
    renameSync(`${donor.path}/${entry.path}`, path);
    setMode(path, stats, entry.mode);
    return true;
  } catch {
    // The workload has made its folder read-only, or given the file away.
    return false;
  }
}

async function layOut(
  tree: string,
  release: Release,
  entries: Entry[],
  donor: Donor,
  store: Store,
): Promise<void> {
  const written = [tree];
  for (const entry of entries) {
    const path = `${tree}/${entry.path}`;
    await breathe();
    if (entry.kind === 'link') symlinkSync(entry.content, path);
    else if (entry.kind === 'folder') await placeFolder(path, entry.mode);
    else if (!takeFrom(donor, entry, path)) {
      await remove(path);
      if (store.lists(entry)) await copy(store.pathOf(entry), path, entry.size);
      if (!look(path) || !(await hasContent(path, entry)))
        throw damaged(release, `${entry.path} does not match its hash`);
      chmodSync(path, entry.mode);
      written.push(path);
    }
  }
  for (let at = 0; at < written.length; at += FLUSHES_AT_ONCE) {
    await Promise.all(written.slice(at, at + FLUSHES_AT_ONCE).map(flush));
  }
}

/** Gives the name of a new tree, every file of which has been checked against its hash and is on the disk. */
export async function buildTree(
  home: string,
  release: Release,
  entries: Entry[],
  sources: { donor: Donor; store: Store },
): Promise<string> {
  const name = `${release.number}-${randomBytes(4).toString('hex')}`;
  const tree = treePath(home, name);
  mkdirSync(tree, { recursive: true });
  try {
    await layOut(tree, release, entries, sources.donor, sources.store);
  } catch (error) {
    await remove(tree);
    throw error;
  }
  return name;
}

/** Gives a warning for each that would not go: a workload run with sudo may have left files of root's. */
export async function removeTrees(home: string, trees: string[]): Promise<string[]> {
  const warnings: string[] = [];
  for (const tree of trees) {
    await remove(treePath(home, tree)).catch((error: unknown) => {
      warnings.push(`An old release could not be removed: ${messageOf(error)}`);
    });
  }
  return warnings;
}
