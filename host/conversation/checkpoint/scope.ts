// Which files a checkpoint follows.
import { existsSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { walk } from '../../workspace/walk.ts';

/** Left out even where git does not ignore them: history, moss's own state, and what tools make again. */
const NEVER_WALKED = new Set('.git .hg .svn .moss node_modules __pycache__'.split(' '));

const OUTPUT_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg'];

/** Build tools mark their own folders, and a colcon workspace is seldom a repository that ignores them. */
function isBuildOutput(root: string, folder: string): boolean {
  const marks = /^(build|install|log)$/.test(folder) ? ['COLCON_IGNORE', ...OUTPUT_MARKS] : OUTPUT_MARKS;
  return marks.some((mark) => existsSync(join(root, folder, mark)));
}

/**
 * The files and links under `root`, and the topmost paths that were passed over. Without the latter, a file
 * that stops being ignored looks new, and a rewind would delete it.
 */
export function* followedPaths(root: string): Generator<{ path: string; skipped: boolean }> {
  const choose = (path: string, entry: Dirent): 'leave' | undefined =>
    NEVER_WALKED.has(entry.name) || (entry.isDirectory() && isBuildOutput(root, path)) ? 'leave' : undefined;
  for (const { path, kind, isLeftOut } of walk(root, { choose })) {
    if (isLeftOut || kind !== 'folder') yield { path, skipped: isLeftOut };
  }
}
