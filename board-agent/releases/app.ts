// An app's folder:
//   current      a link to the tree in use
//   trees/       copies of releases to run in: the current one, the one before, and any that a process uses
//   objects/     the content of every kept release
//   manifests/   by digest
//   app.json     the releases, and which tree has proved itself
// services/place.ts lists what shipping adds.
import { randomBytes } from 'node:crypto';
import { readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { mendSharedFiles } from './shared-trees.ts';
import { flush, readStored, writeStored } from './stored.ts';
import { look } from './tree.ts';

export interface Release {
  number: number;
  digest: string;
  start: string;
  health: string;
  healthTimeoutMs: number;
  /** The shipment that brought it, and the tree that it was built in and keeps. */
  shipped?: { id: string; run: string; tree: string };
}

export type ShippedRelease = Release & Required<Pick<Release, 'shipped'>>;

export const isShipped = (release: Release): release is ShippedRelease => release.shipped !== undefined;

/** The last start command. It may be that of an earlier release than the current one. */
export interface Started {
  command: string;
  jobId: string;
  /** A token in the environment of every process that the start command left in the background. */
  tokens: string[];
  /** It was stopped for a release that has not proved itself, and is owed a new start. */
  isDisplaced?: boolean;
}

export interface AppState {
  workspace: string;
  /** Oldest first. The last is current. */
  releases: Release[];
  lastNumber: number;
  /** Empty before the first release. */
  tree: string;
  started: Started | null;
  /** In place of a start command. It too may be that of an earlier release. */
  service?: { release: ShippedRelease; isHalted?: boolean } | undefined;
}

/** An agent that knows no services must refuse such an app: it would remove their trees, and start a second copy. */
const SHIPPED_VERSION = 2;

/** The tree whose service is to be running, or ''. */
export const wantedTree = ({ service }: AppState): string =>
  service && !service.isHalted ? service.release.shipped.tree : '';

export function readApp(home: string): AppState {
  const none = { workspace: '', releases: [], lastNumber: 0, tree: '', started: null };
  return readStored<AppState>(join(home, 'app.json'), SHIPPED_VERSION) ?? none;
}

export async function writeApp(home: string, state: AppState): Promise<void> {
  const hasShipped = state.service !== undefined || state.releases.some(isShipped);
  await writeStored(join(home, 'app.json'), { ...state, version: hasShipped ? SHIPPED_VERSION : 1 });
  // The next boot goes by this file, and what the old one named may be removed from here on.
  if (look(join(home, 'service'))) await flush(home);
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
  try {
    await mendSharedFiles(home, target);
  } finally {
    // Even so, or an app that cannot be mended could never be recovered and deployed again.
    rmSync(`${link}.new`, { force: true });
    symlinkSync(target, `${link}.new`);
    renameSync(`${link}.new`, link);
    await flush(home);
  }
}

/** A tree's name holds its manifest's digest, so that deployed files can be told from those written later. */
export function newTreeName({ number, digest }: Release): string {
  return `${number}-${digest.slice(0, 16)}-${randomBytes(4).toString('hex')}`;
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
