// An app's folder:
//   current      a link to the tree in use
//   trees/       copies of releases to run in: the current one, the one before, and any that a process uses
//   objects/     the content of every kept release, which nothing runs in
//   manifests/   by digest
//   app.json     the releases, and which tree has proved itself
import { randomBytes } from 'node:crypto';
import { mkdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { digestOf, type ManifestEntry } from '../../shared/manifest.ts';
import { namesIn } from '../proc.ts';
import type { Store } from './store.ts';
import { flush, readStored, writeStored } from './stored.ts';
import { look, remove } from './tree.ts';

export interface Release {
  number: number;
  digest: string;
  start: string;
  health: string;
  healthTimeoutMs: number;
}

/** The last start command. It may be that of an earlier release than the current one. */
export interface Started {
  command: string;
  jobId: string;
  /** A token in the environment of every process that the start command left in the background. */
  tokens: string[];
}

export interface AppState {
  workspace: string;
  /** Oldest first. The last is current. */
  releases: Release[];
  lastNumber: number;
  /** Empty before the first release. */
  tree: string;
  started: Started | null;
}

export function readApp(home: string): AppState {
  const none = { workspace: '', releases: [], lastNumber: 0, tree: '', started: null };
  return readStored<AppState>(join(home, 'app.json')) ?? none;
}

export function writeApp(home: string, state: AppState): Promise<void> {
  return writeStored(join(home, 'app.json'), state);
}

export function currentPath(home: string): string {
  return join(home, 'current');
}

export function treePath(home: string, tree = ''): string {
  return join(home, 'trees', tree);
}

/** One rename, so a reader finds the old tree or the new one. With no tree, there is no `current`. */
export async function switchTo(home: string, tree: string): Promise<void> {
  const [link, target] = [currentPath(home), tree && join('trees', tree)];
  if ((look(link)?.isSymbolicLink() ? readlinkSync(link) : '') === target) return;
  if (tree === '') return rmSync(link);
  rmSync(`${link}.new`, { force: true });
  symlinkSync(target, `${link}.new`);
  renameSync(`${link}.new`, link);
  await flush(home);
}

function manifestFile(home: string, digest: string): string {
  return join(home, 'manifests', `${digest}.json`);
}

export async function writeManifest(home: string, digest: string, entries: ManifestEntry[]): Promise<void> {
  mkdirSync(join(home, 'manifests'), { recursive: true });
  await writeStored(manifestFile(home, digest), { entries });
}

function storedEntries(home: string, digest: string): ManifestEntry[] {
  return readStored<{ entries: ManifestEntry[] }>(manifestFile(home, digest))?.entries ?? [];
}

/** A tree's name holds its manifest's digest, so that deployed files can be told from those written later. */
export function newTreeName({ number, digest }: Release): string {
  return `${number}-${digest.slice(0, 16)}-${randomBytes(4).toString('hex')}`;
}

/** The stored digests that a tree may have been laid out from: any, if its name does not say. */
function digestsOf(home: string, tree: string): string[] {
  const [, start = ''] = /^\d+-(\w{16})-/.exec(tree) ?? [];
  return namesIn(join(home, 'manifests'))
    .filter((name) => name.startsWith(start) && name.endsWith('.json'))
    .map((name) => name.slice(0, -'.json'.length));
}

/** The contents that deploys have put at each path of the tree. */
export function deployedTo(home: string, tree: string): Map<string, string[]> {
  const contents = new Map<string, string[]>();
  for (const { path, content } of digestsOf(home, tree).flatMap((digest) => storedEntries(home, digest)))
    contents.set(path, [...(contents.get(path) ?? []), content]);
  return contents;
}

export function damaged({ number }: Release, what: string): MossError {
  return new MossError(
    Exit.device,
    `The board's copy of release ${number} is damaged: ${what}. Nothing was changed.`,
    {
      next: 'Deploy that version again.',
    },
  );
}

export function readManifest(home: string, release: Release): ManifestEntry[] {
  const entries = storedEntries(home, release.digest);
  if (digestOf(entries) !== release.digest) throw damaged(release, 'its manifest does not match its digest');
  return entries;
}

/** Removes the manifests and content that neither these releases nor the incoming entries need. A tree needs its manifest. */
export async function pruneContent(
  home: string,
  store: Store,
  releases: Release[],
  incoming: ManifestEntry[],
): Promise<void> {
  const digests = new Set(releases.map((release) => release.digest));
  const entries = [incoming, ...[...digests].map((digest) => storedEntries(home, digest))];
  await store.keepOnly(new Set(entries.flat().map((entry) => entry.content)));
  for (const tree of namesIn(treePath(home))) for (const digest of digestsOf(home, tree)) digests.add(digest);
  for (const name of namesIn(join(home, 'manifests'))) {
    if (!digests.has(name.replace(/\.json$/, ''))) await remove(join(home, 'manifests', name));
  }
}
