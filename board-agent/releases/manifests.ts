// An app's manifests, by digest. They are read and written a page at a time, since one can be as large as 15 MB.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { breathe, piecesOf } from '../../shared/hashing.ts';
import { digestOf, type ManifestEntry } from '../../shared/manifest.ts';
import { namesIn } from '../proc.ts';
import { damaged, treePath, type Release } from './app.ts';
import type { Store } from './store.ts';
import { readList, writeList } from './stored.ts';
import { remove } from './tree.ts';

const manifestFile = (home: string, digest: string): string => join(home, 'manifests', `${digest}.json`);

export async function writeManifest(home: string, digest: string, entries: ManifestEntry[]): Promise<void> {
  mkdirSync(join(home, 'manifests'), { recursive: true });
  await writeList(manifestFile(home, digest), {}, 'entries', entries);
}

function storedEntries(home: string, digest: string): Iterable<ManifestEntry> {
  return readList<object, ManifestEntry>(manifestFile(home, digest), 'entries', '},{"path":').items;
}

/** The stored digests that a tree may have been laid out from: any, if its name does not say. */
function digestsOf(home: string, tree: string): string[] {
  const [, start = ''] = /^\d+-(\w{16})-/.exec(tree) ?? [];
  return namesIn(join(home, 'manifests'))
    .filter((name) => name.startsWith(start) && name.endsWith('.json'))
    .map((name) => name.slice(0, -'.json'.length));
}

/** The contents that deploys have put at each path of the tree, but for the paths in `except`. */
export function deployedTo(
  home: string,
  tree: string,
  except: { has: (path: string) => boolean },
): Map<string, string[]> {
  const contents = new Map<string, string[]>();
  for (const digest of digestsOf(home, tree)) {
    for (const { path, content } of storedEntries(home, digest))
      if (!except.has(path)) contents.set(path, [...(contents.get(path) ?? []), content]);
  }
  return contents;
}

export function readManifest(home: string, release: Release): ManifestEntry[] {
  const entries = [...storedEntries(home, release.digest)];
  if (digestOf(entries) !== release.digest) throw damaged(release, 'its manifest does not match its digest');
  return entries;
}

/** Searching a manifest's bytes for this many hashes is quicker than parsing it. */
const FEW_HASHES = 20;
const HASH_LETTERS = 64;

function claimIn(manifest: string, unclaimed: Set<string>): void {
  let tail = Buffer.alloc(0);
  for (const piece of existsSync(manifest) ? piecesOf(manifest) : []) {
    // A hash may lie across two pieces.
    const seam = Buffer.concat([tail, piece.subarray(0, HASH_LETTERS)]);
    for (const name of unclaimed)
      if (name.length === HASH_LETTERS && (piece.includes(name) || seam.includes(name)))
        unclaimed.delete(name);
    if (unclaimed.size === 0) return;
    tail = Buffer.from(piece.subarray(-HASH_LETTERS));
  }
}

/** Removes the manifests and content that neither these releases nor the incoming entries need. A tree needs its manifest. */
export async function pruneContent(
  home: string,
  store: Store,
  releases: Release[],
  incoming: ManifestEntry[],
): Promise<void> {
  const digests = new Set(releases.map((release) => release.digest));
  await store.keepOnly(incoming, async (unclaimed) => {
    for (const digest of digests) {
      await breathe();
      if (unclaimed.size > FEW_HASHES)
        for (const { content } of storedEntries(home, digest)) unclaimed.delete(content);
      else if (unclaimed.size > 0) claimIn(manifestFile(home, digest), unclaimed);
    }
  });
  for (const tree of namesIn(treePath(home))) for (const digest of digestsOf(home, tree)) digests.add(digest);
  for (const name of namesIn(join(home, 'manifests'))) {
    if (!digests.has(name.replace(/\.json$/, ''))) await remove(join(home, 'manifests', name));
  }
}
