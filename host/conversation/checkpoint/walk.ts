import { readdirSync, readFileSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { hasCode } from '../../../shared/error.ts';
import { decodeText } from '../../../shared/text.ts';

/** Left out even where no .gitignore says so: history, moss's own state, and what tools make again. */
const NEVER_WALKED = new Set('.git .hg .svn .moss node_modules __pycache__'.split(' '));

const OUTPUT_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg'];

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

/** The nearest .gitignore that speaks of a path decides. */
function isIgnored(path: string, files: IgnoreFile[]): boolean {
  for (const { folder, rules } of files.toReversed()) {
    const { ignored, unignored } = rules.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Build tools mark their own folders, and a colcon workspace is seldom a repository that ignores them. */
function isBuildOutput(folder: string, children: Dirent[]): boolean {
  const marks = /^(build|install|log)\/$/.test(folder) ? ['COLCON_IGNORE', ...OUTPUT_MARKS] : OUTPUT_MARKS;
  return folder !== '' && children.some(({ name }) => marks.includes(name));
}

function listFolder(path: string): Dirent[] | undefined {
  try {
    return readdirSync(path, { withFileTypes: true });
  } catch (error) {
    if (hasCode(error, 'EACCES', 'EPERM', 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/**
 * The files and links under `root`, and the topmost paths that were passed over. A glob would not name the
 * latter, and without them a file that stops being ignored looks new, and a rewind would delete it.
 */
export function* walk(
  root: string,
  folder = '',
  inherited: IgnoreFile[] = [],
): Generator<{ path: string; skipped: boolean }> {
  const children = listFolder(join(root, folder));
  if (!children || isBuildOutput(folder, children)) return yield { path: folder.slice(0, -1), skipped: true };
  // A repository inside another follows its own rules alone.
  const ignoreFiles = children.some((child) => child.name === '.git') ? [] : [...inherited];
  if (children.some((child) => child.name === '.gitignore' && child.isFile())) {
    const text = decodeText(readFileSync(join(root, folder, '.gitignore')));
    ignoreFiles.push({ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) });
  }
  for (const child of children) {
    const path = folder + child.name;
    const skipped =
      NEVER_WALKED.has(child.name) || isIgnored(child.isDirectory() ? `${path}/` : path, ignoreFiles);
    if (child.isDirectory() && !skipped) yield* walk(root, `${path}/`, ignoreFiles);
    else yield { path, skipped };
  }
}
