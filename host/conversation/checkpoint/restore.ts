import { lstatSync, mkdirSync, chmodSync, chownSync, rmdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { messageOf } from '../../../shared/error.ts';
import { writeWhole } from '../../../shared/write.ts';
import { loadObject } from '../../workspace/objects.ts';
import { isSame, type FileState } from '../../workspace/file-states.ts';
import { readStates } from '../../workspace/snapshot.ts';
import { saveStates } from '../../workspace/stored-snapshots.ts';

export interface Restored {
  /** Every path that was changed. */
  restored: string[];
  /** Those of them that are now gone. */
  deleted: string[];
  /** Left as they are, each with the reason. */
  left: { path: string; reason: string }[];
}

function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === posix.dirname(folder) ? [] : [...foldersAbove(folder), folder];
}

/** Stops a write from leaving the workspace, through a folder that has become a link or through a forged name. */
function assertPlainFolders(workspace: string, path: string): void {
  const steps = path.split(/[\\/]/);
  if (steps.includes('..')) throw new Error('it lies outside the workspace');
  // A checkpoint could come with a checkout, and files written into .git can make git run commands.
  if (steps.some((step) => step.toLowerCase() === '.git')) throw new Error("it is one of git's own files");
  for (const folder of foldersAbove(path)) {
    const stat = lstatSync(join(workspace, folder), { throwIfNoEntry: false });
    if (!stat) return;
    if (!stat.isDirectory()) throw new Error(`${folder} is no longer a folder`);
  }
}

/** False if this path can never be restored. */
export function isInReach(workspace: string, path: string): boolean {
  try {
    assertPlainFolders(workspace, path);
    return true;
  } catch {
    return false;
  }
}

function remove(workspace: string, path: string): void {
  unlinkSync(join(workspace, path));
  try {
    for (const folder of foldersAbove(path).reverse()) rmdirSync(join(workspace, folder));
  } catch {
    // Stop at the first folder that is not empty.
  }
}

function put(workspace: string, name: string, state: FileState): void {
  assertPlainFolders(workspace, name);
  if (state.kind === 'absent') return remove(workspace, name);
  const path = join(workspace, name);
  mkdirSync(dirname(path), { recursive: true });
  if (state.kind === 'file') {
    const owner = lstatSync(path, { throwIfNoEntry: false }) ?? lstatSync(dirname(path));
    writeWhole(path, loadObject(workspace, state.object));
    if (process.getuid?.() === 0) chownSync(path, owner.uid, owner.gid);
    chmodSync(path, state.mode);
  } else if (state.kind === 'link') {
    if (lstatSync(path, { throwIfNoEntry: false })) unlinkSync(path);
    symlinkSync(state.target, path);
  }
}

/** Puts files back. `onSaved` gets a snapshot of what will be overwritten, before anything is. */
export function restore(
  workspace: string,
  wanted: Map<string, FileState>,
  onSaved: (replaced: string | null) => void,
): Restored {
  const current = readStates(workspace, wanted.keys());
  const result: Restored = { restored: [], deleted: [], left: [] };
  const steps: [string, FileState][] = [];
  const replaced = new Map<string, FileState>();
  for (const [path, state] of wanted) {
    const now = current.get(path) ?? state;
    if (isSame(now, state)) continue;
    if (state.kind === 'uncopied' || now.kind === 'uncopied') {
      result.left.push({ path, reason: 'moss keeps no copy of a file over 16 MiB or with a secret in it' });
      continue;
    }
    // A damaged checkpoint stops the rewind before it has changed anything.
    if (state.kind === 'file') loadObject(workspace, state.object);
    steps.push([path, state]);
    replaced.set(path, now);
  }
  onSaved(steps.length === 0 ? null : saveStates(workspace, replaced));
  // Removals go first, since a file may stand where a folder is wanted.
  for (const [path, state] of steps.toSorted(
    ([, a], [, b]) => +(b.kind === 'absent') - +(a.kind === 'absent'),
  )) {
    try {
      put(workspace, path, state);
      result.restored.push(path);
      if (state.kind === 'absent') result.deleted.push(path);
    } catch (error) {
      result.left.push({ path, reason: messageOf(error) });
    }
  }
  return result;
}
