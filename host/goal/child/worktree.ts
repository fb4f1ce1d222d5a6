// A child's own copy of a folder: a git worktree that also holds what is not committed yet.
import { constants, existsSync, lstatSync, readFileSync, rmSync } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeWhole } from '../../../shared/write.ts';
import { changesBetween, takeSnapshot, type Change } from '../../workspace/snapshot.ts';
import { loadSnapshot, saveSnapshot } from '../../workspace/stored-snapshots.ts';
import { entriesOf, type Entry } from '../../ledger/events.ts';
import { raiseShield } from '../../ledger/git-shield.ts';
import { makeIgnored, stateFolder } from '../../workspace/state-folder.ts';
import { git } from '../../workspace/git.ts';

export const worktreeOf = (workspace: string, id: string): string =>
  join(stateFolder(workspace, 'worktrees'), id);

/** Holds the id of the snapshot that was copied. It is written last, so a copy without it is made again. */
const baseFile = (worktree: string): string => `${worktree}.base`;

export const hasWorktree = (worktree: string): boolean => existsSync(baseFile(worktree));

/** Returns the tracked files. False where the folder is not the top of a repository with a commit. */
async function branchOff(folder: string, worktree: string): Promise<string[] | false> {
  if (!existsSync(join(folder, '.git'))) return false;
  try {
    await git(folder, ['worktree', 'add', '--force', '--detach', '--no-checkout', worktree, 'HEAD']);
  } catch {
    return false;
  }
  await git(worktree, ['read-tree', 'HEAD']);
  return (await git(folder, ['ls-files', '-z']))
    .toString()
    .split('\0')
    .filter((path) => path !== '' && !path.startsWith('.moss/'));
}

/** Copies what git does not ignore and `mayRead` lets through. A copy that is there already stays as it is. */
export async function openWorktree(
  folder: string,
  worktree: string,
  mayRead: (path: string) => boolean,
): Promise<void> {
  if (hasWorktree(worktree)) return;
  rmSync(worktree, { recursive: true, force: true });
  await mkdir(worktree, { recursive: true });
  makeIgnored(dirname(worktree));
  const tracked = await branchOff(folder, worktree);
  // Without a repository of its own, a `git reset --hard` in the copy would reach the user's.
  if (!tracked) await git(worktree, ['init', '--quiet']).catch(() => {});

  const { files } = await takeSnapshot(folder, { named: tracked || [] });
  const copied: string[] = [];
  for (const path of files.keys()) {
    const source = join(folder, path);
    const stats = lstatSync(source, { throwIfNoEntry: false });
    if (!(stats?.isFile() || stats?.isSymbolicLink()) || !mayRead(source)) continue;
    await cp(source, join(worktree, path), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
    copied.push(path);
  }
  const base = saveSnapshot(worktree, await takeSnapshot(worktree, { named: copied }));
  raiseShield(worktree);
  writeWhole(baseFile(worktree), base);
}

/** `entries` is the child's log, whose checkpoints name the ignored files that it wrote on purpose. */
export async function changesInWorktree(
  worktree: string,
  entries: readonly Entry[],
): Promise<Map<string, Change>> {
  const base = loadSnapshot(worktree, readFileSync(baseFile(worktree), 'utf8'));
  const last = entriesOf(entries, 'checkpoint').findLast(({ snapshot }) => snapshot !== null)?.snapshot;
  const named = last ? loadSnapshot(worktree, last).files.keys() : [];
  return changesBetween(base, await takeSnapshot(worktree, { earlier: base, named }));
}

/** Git then lists the worktree as prunable, and removes its own record of it later. */
export function deleteWorktree(worktree: string): void {
  for (const path of [baseFile(worktree), worktree]) rmSync(path, { recursive: true, force: true });
}

export async function removeWorktree(worktree: string): Promise<void> {
  rmSync(baseFile(worktree), { force: true });
  await git(dirname(dirname(worktree)), ['worktree', 'remove', '--force', worktree]).catch(() => {});
  deleteWorktree(worktree);
}
