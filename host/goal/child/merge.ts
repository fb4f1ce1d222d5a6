// The three-way merge of a worktree into its folder. A file that cannot be merged stays as it is on both sides.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadObject, storeObject } from '../../workspace/objects.ts';
import { restore, type Restored } from '../../conversation/checkpoint/restore.ts';
import { isSame, type FileState } from '../../workspace/file-states.ts';
import { readStates, type Change } from '../../workspace/snapshot.ts';
import { git, GitError } from '../../workspace/git.ts';

export interface Merge {
  merged: string[];
  left: Restored['left'];
}

interface Sides {
  folder: string;
  worktree: string;
}

/** Undefined where git cannot merge the file at all, as with a binary one. */
async function mergeText(
  worktree: string,
  versions: Record<'workspace' | 'base' | 'lane', Buffer>,
): Promise<{ text: Buffer; isClean: boolean } | undefined> {
  const scratch = join(worktree, '.moss', 'merging');
  mkdirSync(scratch, { recursive: true });
  for (const [name, content] of Object.entries(versions)) writeFileSync(join(scratch, name), content);
  try {
    const text = await git(scratch, ['merge-file', '--stdout', 'workspace', 'base', 'lane']);
    return { text, isClean: true };
  } catch (error) {
    return error instanceof GitError && error.stdout.length > 0
      ? { text: error.stdout, isClean: false }
      : undefined;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The merged file, or the reason why it cannot be merged. */
async function mergeFile(
  { folder, worktree }: Sides,
  path: string,
  { before: base, after: theirs }: Change,
  ours: FileState,
): Promise<FileState | string> {
  if ([base, theirs, ours].some(({ kind }) => kind === 'uncopied'))
    return 'it is over 16 MiB or holds a secret, so a rewind could not take it back';
  if (isSame(ours, theirs)) return ours;
  if (isSame(ours, base)) {
    if (theirs.kind === 'file') storeObject(folder, loadObject(worktree, theirs.object));
    return theirs;
  }
  if (ours.kind !== 'file' || theirs.kind !== 'file')
    return 'both sides changed it, and one removed or linked it';
  const result = await mergeText(worktree, {
    workspace: loadObject(folder, ours.object),
    base: base.kind === 'file' ? loadObject(worktree, base.object) : Buffer.alloc(0),
    lane: loadObject(worktree, theirs.object),
  });
  if (!result) return 'both sides changed it';
  const mode = base.kind === 'file' && base.mode !== theirs.mode ? theirs.mode : ours.mode;
  if (result.isClean) return { kind: 'file', object: storeObject(folder, result.text), mode };
  const marked = join(worktree, '.moss', 'conflicts', path);
  mkdirSync(dirname(marked), { recursive: true });
  writeFileSync(marked, result.text);
  return `both sides changed the same lines; ${marked} shows them with markers`;
}

/** Safe to repeat after a crash. `refusal` says why a path may not be written. */
export async function mergeWorktree(
  sides: Sides,
  changes: Map<string, Change>,
  refusal: (path: string) => string | undefined,
): Promise<Merge> {
  const { folder } = sides;
  const before = readStates(folder, changes.keys());
  const wanted = new Map<string, FileState>();
  const left: Merge['left'] = [];
  for (const [path, change] of changes) {
    const result =
      refusal(join(folder, path)) ??
      (await mergeFile(sides, path, change, before.get(path) ?? change.before));
    if (typeof result === 'string') left.push({ path, reason: result });
    else wanted.set(path, result);
  }
  // The user may have edited a file while git was merging.
  for (const [path, now] of readStates(folder, wanted.keys())) {
    if (isSame(now, before.get(path) ?? now)) continue;
    wanted.delete(path);
    left.push({ path, reason: 'it changed during the merge' });
  }
  const failed = restore(folder, wanted, () => {}).left;
  const merged = [...wanted.keys()].filter((path) => !failed.some((one) => one.path === path));
  return { merged, left: [...left, ...failed] };
}
