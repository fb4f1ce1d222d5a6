// Who made what in a check's folder: the deploy (folder.json), the check's build (built.json), or neither.
import type { Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { readList, readStored, writeList, writeStored } from './stored.ts';
import { look, under } from './tree.ts';

export interface FolderState {
  /** Each path that came from the host, with its content. While a sync is under way, '?' where that changes. */
  deployed: [path: string, content: string][];
  /** By the board's clock. */
  syncedAt: number;
  /** Stays set until a clean has finished: an interrupted one may have deleted what showed that it was needed. */
  needsClean?: boolean;
  /** Identifies the build command that the folder was last prepared for. */
  build?: string;
  /** Identifies the deployed files and the workload's command, taken together. */
  workload?: string;
  /** What earlier runs of that workload wrote, and the sync left in place. */
  leftovers?: string[];
  /** When the first of those runs was prepared. */
  runsSince?: number;
  /** The files that were replaced within this second of the clock, as `SIZE PATH`. */
  replaced?: { second: number; files: string[] };
}

/** The stamp that each path had when the build was done with it. */
export type Products = Map<string, string>;

export const treeIn = (home: string): string => join(home, 'files');
export const stateFileIn = (home: string): string => join(home, 'folder.json');
export const productsFileIn = (home: string): string => join(home, 'built.json');

/**
 * A ctime cannot be set back, except by changing the clock. A folder's changes whenever an entry is added or removed.
 */
export const stampOf = (stats: Stats): string =>
  stats.isDirectory() ? 'folder' : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;

type Rest = Omit<FolderState, 'deployed'>;

/** `before` is what was deployed. Where it agrees with `entries`, it takes their strings, and so little memory. */
export function readState(
  home: string,
  entries: ManifestEntry[] = [],
): { state?: Rest; before: Map<string, string> } {
  const { rest, items } = readList<Rest, [string, string]>(stateFileIn(home), 'deployed', '"],["');
  const [before, listed] = [new Map<string, string>(), new Map<string, ManifestEntry>()];
  for (const entry of rest ? entries : []) listed.set(entry.path, entry);
  for (const [path, content] of items) {
    const entry = listed.get(path);
    before.set(entry?.path ?? path, entry?.content === content ? entry.content : content);
  }
  return { state: rest, before };
}

export function writeState(home: string, state: Rest, deployed: Iterable<[string, string]>): Promise<void> {
  return writeList(stateFileIn(home), state, 'deployed', deployed);
}

export function readProducts(home: string): Products {
  return new Map(readStored<{ products: [string, string][] }>(productsFileIn(home))?.products);
}

/** The folder of the check whose files are at `cwd`, if they are a check's. */
export function checkHomeOf(cwd: string): string | undefined {
  const home = dirname(cwd);
  return basename(dirname(home)) === 'checks' && treeIn(home) === cwd && look(stateFileIn(home))
    ? home
    : undefined;
}

/** A small deployed file that changed during a run may well have been edited by someone who watched it. */
const EDITABLE_BYTES = 2 ** 20;

/** What becomes of a file that must leave. It is an output only if its ctime lies within the folder's last runs. */
export function keptAs(
  stats: Stats,
  wasDeployed: boolean,
  state: Pick<FolderState, 'syncedAt' | 'runsSince'> | undefined,
  measuredUntilMs: number,
): 'keep' | 'output' {
  const since = state?.runsSince ?? state?.syncedAt ?? Infinity;
  const isOfRuns = since < stats.ctimeMs && stats.ctimeMs <= measuredUntilMs && measuredUntilMs <= Date.now();
  return isOfRuns && !(wasDeployed && stats.size < EDITABLE_BYTES) ? 'output' : 'keep';
}

/** To be called when a check's build has ended in `cwd`, and before its workload starts. */
export async function noteProducts(cwd: string): Promise<void> {
  const home = checkHomeOf(cwd);
  if (home === undefined) return;
  const { state, before: fromHost } = readState(home);
  const [syncedAt, fromWorkload] = [state?.syncedAt ?? 0, new Set(state?.leftovers)];
  const products: [string, string][] = [];
  for await (const [path, stats] of under(cwd)) {
    const isUntouched = fromHost.has(path) && (stats.isDirectory() || stats.ctimeMs <= syncedAt);
    if (!isUntouched && !fromWorkload.has(path)) products.push([path, stampOf(stats)]);
  }
  await writeStored(productsFileIn(home), { products });
}
