import { join, relative } from 'node:path';
import { displayPath } from './path.ts';

const NEVER_WALKED = ['**/.git', '**/.moss', '**/node_modules'];

/** Absolute paths of the files under `folder`, sorted, less what the workspace's git would ignore. Links are not followed. */
export async function filesUnder(workspace: string, folder: string): Promise<string[]> {
  const { convertPathToPattern, globby, isGitIgnored } = await import('globby');
  const options = { dot: true, followSymbolicLinks: false, suppressErrors: true, ignore: NEVER_WALKED };
  // A folder that is outside, or itself ignored, was asked for by name: its own rules alone apply.
  const isPlainlyInside =
    displayPath(workspace, folder) !== folder &&
    !/(^|\/)(node_modules|\.moss)(\/|$)/.test(displayPath(workspace, folder)) &&
    (folder === workspace || !(await isGitIgnored({ cwd: workspace }))(join(folder, 'file')));
  const cwd = isPlainlyInside ? workspace : folder;
  const pattern = cwd === folder ? '**' : `${convertPathToPattern(relative(cwd, folder))}/**`;
  const names = await globby(pattern, { ...options, cwd, gitignore: true });
  return names.sort().map((name) => join(cwd, name));
}
