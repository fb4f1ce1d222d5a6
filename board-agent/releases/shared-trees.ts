// An app's new tree links to the large files of its current one. Whichever of the two runs may rewrite them.
import { chmodSync, readlinkSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { inodesBeingWritten } from '../../shared/file-clock.ts';
import { HashCache } from '../../shared/hash-cache.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { hashesFileIn, isLarge, isSameFile, readLargeFiles } from './large-files.ts';
import { copy, Store } from './store.ts';
import { flush } from './stored.ts';
import { hasContent, look, remove } from './tree.ts';

/** From the app's folder. Empty before the first release. */
export function currentTree(home: string): string {
  return look(join(home, 'current'))?.isSymbolicLink() ? readlinkSync(join(home, 'current')) : '';
}

/** The large files that the current tree has just as the new one needs them, by path. `donor` may link to them already. */
export async function sharableFiles(
  store: Store,
  entries: ManifestEntry[],
  donor: string,
): Promise<Map<string, string>> {
  const [sharable, current] = [new Map<string, string>(), currentTree(store.home)];
  let written: Set<number> | undefined;
  for (const entry of current ? entries.filter(isLarge) : []) {
    const file = join(store.home, current, entry.path);
    const stats = look(file);
    if (!stats?.isFile() || (stats.mode & 0o7777) !== entry.mode) continue;
    // Most often a file has changed, and that is known without a look at every process.
    if (stats.size !== entry.size || (store.hashes.known(stats) ?? entry.content) !== entry.content) continue;
    const isLinked = donor !== '' && isSameFile(join(donor, entry.path), stats);
    // Another link may lead out of the app, or into a tree that is still in use.
    if (stats.nlink > (isLinked ? 2 : 1)) continue;
    if (!isLinked && (written ??= await inodesBeingWritten()).has(stats.ino)) continue;
    if (await hasContent(store.hashes, file, entry)) sharable.set(entry.path, file);
  }
  return sharable;
}

/** Before a switch to `tree`: where the other tree's program has rewritten a shared file, `tree` gets its own. */
export async function mendSharedFiles(home: string, tree: string): Promise<void> {
  const { trees, files } = readLargeFiles(home);
  const other = trees.includes(tree) ? trees.find((it) => it !== tree) : undefined;
  const shared = files.filter(
    ({ path }) => other && isSameFile(join(home, other, path), look(join(home, tree, path))),
  );
  if (shared.length === 0) return;
  const hashes = new HashCache(hashesFileIn(home));
  for (const entry of shared) {
    const file = join(home, tree, entry.path);
    if (await hasContent(hashes, file, entry)) continue;
    const store = new Store(join(home, 'objects'));
    const draft = `${store.pathOf(entry)}.new`;
    if ((await store.lacking([entry])).length > 0) {
      throw new MossError(Exit.device, `${file} was rewritten on the board, which has no sound copy of it.`, {
        next: 'Deploy that version again.',
      });
    }
    try {
      await copy(store.pathOf(entry), draft, entry.size);
      chmodSync(draft, entry.mode);
      await flush(draft);
      renameSync(draft, file);
    } finally {
      await remove(draft);
    }
  }
  await hashes.save();
}
