// A shipped release keeps the tree that it was built in, since build products often hold their own path.
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../../shared/error.ts';
import { HashCache } from '../../shared/hash-cache.ts';
import { namesIn } from '../proc.ts';
import { readApp, treePath } from '../releases/app.ts';
import { stampOf } from '../releases/folder-record.ts';
import { hashesFileIn } from '../releases/large-files.ts';
import { deployedTo } from '../releases/manifests.ts';
import { idleTrees } from '../releases/release-tree.ts';
import { flush, readStored, writeStored } from '../releases/stored.ts';
import { contentOf, look, remove, under } from '../releases/tree.ts';
import { servicePath } from './place.ts';
import { isFinal, readShipments } from './shipments.ts';

/** Flushes that run together share a commit of the journal. */
const FLUSHES_AT_ONCE = 64;

type Stamps = [path: string, stamp: string][];

/** The tree as its build left it. Without lists, that never ended well, and nothing else has run in the tree. */
interface Products {
  products?: Stamps;
  /** The shipped files that it did not change. */
  sources?: Stamps;
  /** Those that it changed, or removed: their stamp is empty. */
  rebuilt?: Stamps;
}

const productsFile = (home: string, tree: string): string => servicePath(home, 'products', `${tree}.json`);

export const readProducts = (home: string, tree: string): Products | undefined =>
  readStored<Products>(productsFile(home, tree));

export async function beginBuild(home: string, tree: string): Promise<void> {
  mkdirSync(dirname(productsFile(home, tree)), { recursive: true });
  await writeStored(productsFile(home, tree), {});
}

/** Notes what the build made, and gets it onto the disk: after a power cut the service starts from it. */
export async function finishBuild(home: string, tree: string): Promise<void> {
  const [root, deployed] = [treePath(home, tree), deployedTo(home, tree, new Set())];
  const built: Required<Products> = { products: [], sources: [], rebuilt: [] };
  const hashes = new HashCache(hashesFileIn(home));
  const unflushed = [home, dirname(home), dirname(root), root];
  for await (const [path, stats] of under(root)) {
    if (stats.isFile() || stats.isDirectory()) unflushed.push(join(root, path));
    const contents = deployed.get(path);
    deployed.delete(path);
    if (stats.isDirectory() && (!contents || contents.includes(''))) continue;
    const content = contents && (await contentOf(hashes, join(root, path), stats));
    const isSource = content !== undefined && contents?.includes(content);
    built[isSource ? 'sources' : contents ? 'rebuilt' : 'products'].push([path, stampOf(stats)]);
  }
  for (const path of deployed.keys()) if (!look(join(root, path))) built.rebuilt.push([path, '']);
  // What a build made with sudo, or under a name that is no text, cannot be opened.
  const flushIfAble = (path: string): Promise<void> =>
    flush(path).catch((error: unknown) =>
      hasCode(error, 'EACCES', 'ENOENT') ? undefined : Promise.reject(error),
    );
  for (let at = 0; at < unflushed.length; at += FLUSHES_AT_ONCE)
    await Promise.all(unflushed.slice(at, at + FLUSHES_AT_ONCE).map(flushIfAble));
  await writeStored(productsFile(home, tree), built);
  await flush(dirname(productsFile(home, tree)));
}

/** The trees that may yet be started: by a boot, a rollback or an open shipment. */
function heldTrees(home: string): Set<string> {
  const { releases, service } = readApp(home);
  const open = readShipments(home).flatMap((record) => (isFinal(record) ? [] : record.release));
  return new Set([...releases, service?.release, ...open].flatMap((release) => release?.shipped?.tree ?? []));
}

/** A release's secrets do not outlast it. */
export function forgetDefinitions(home: string): void {
  const held = heldTrees(home);
  for (const name of namesIn(servicePath(home, 'definitions'))) {
    if (!held.has(name.replace(/\.json(\.new)?$/, ''))) rmSync(servicePath(home, 'definitions', name));
  }
}

/** Otherwise they would count as the user's files, and be kept for ever. */
export async function removeProducts(home: string, tree: string): Promise<void> {
  const stored = readProducts(home, tree);
  if (!stored) return;
  if (!stored.products) await remove(treePath(home, tree));
  for (const [path, stamp] of stored.products ?? []) {
    const file = join(treePath(home, tree), path);
    const stats = look(file);
    if (stats && stampOf(stats) === stamp) await remove(file);
  }
  rmSync(productsFile(home, tree));
}

/** The trees that nothing runs in or could, without what their builds made. Newest first. */
export async function spareTrees(home: string, current: string): Promise<string[]> {
  const held = heldTrees(home);
  const spare = (await idleTrees(home, current)).filter((tree) => !held.has(tree));
  // What cannot be removed is kept, or reported, when the tree goes.
  for (const tree of spare) await removeProducts(home, tree).catch(() => {});
  return spare.filter((tree) => look(treePath(home, tree)));
}
