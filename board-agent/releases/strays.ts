// A file that is put in a check's folder by hand could make a build pass that fails everywhere else.
import type { Entry } from '../../shared/manifest.ts';
import { breathe } from '../../shared/hashing.ts';
import { canList, childrenOf, look, remove } from './tree.ts';

const MOST_NAMED = 20;

/** Removes what is no entry and was written after `afterMs`, by the board's clock. Gives the first few paths. */
export async function removeStrays(tree: string, entries: Entry[], afterMs: number): Promise<string[]> {
  const listed = new Set(entries.map(({ path }) => path));
  const removed: string[] = [];
  async function sweep(folder: string | Buffer): Promise<void> {
    await breathe();
    for (const child of childrenOf(folder)) {
      const [path, stats] = [child.toString().slice(tree.length + 1), look(child)];
      if (!stats) continue;
      // A folder's own times move with whatever comes and goes in it.
      const writtenMs = stats.isDirectory() ? stats.birthtimeMs : stats.ctimeMs;
      if (!listed.has(path) && writtenMs > afterMs) {
        await remove(child);
        if (removed.length < MOST_NAMED) removed.push(path);
      } else if (stats.isDirectory() && canList(child)) await sweep(child);
    }
  }
  await sweep(tree);
  return removed;
}
