// The folders under .moss/ in which moss writes and deletes. A checkout can hold links under those very names.
import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { gitAnswer } from '../workspace/git.ts';

const checked = new Set<string>();

function refuseLink(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  throw new MossError(Exit.usage, `${path} is a link, and moss would write and delete wherever it leads.`, {
    next: 'Remove the link. To keep the folder on another disk, mount that there.',
  });
}

export function stateFolder(workspace: string, ...names: string[]): string {
  const folder = join(workspace, '.moss', ...names);
  if (checked.has(folder)) return folder;
  for (let depth = 0; depth <= names.length; depth++)
    refuseLink(join(workspace, '.moss', ...names.slice(0, depth)));
  checked.add(folder);
  return folder;
}

/** `copies` are the folders directly inside that keep the workspace's own files, links among them. */
export function refuseLinksIn(folder: string, copies: string[] = []): void {
  refuseLink(folder);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isSymbolicLink() || (entry.isDirectory() && !copies.includes(entry.name)))
      refuseLinksIn(join(folder, entry.name));
  }
}

/** The file appears whole or not at all, and a link in its place is replaced. */
export function writeWhole(path: string, content: Buffer | string): void {
  const draft = join(dirname(path), `.moss-draft-${randomBytes(6).toString('hex')}`);
  writeFileSync(draft, content, { mode: 0o600 });
  renameSync(draft, path);
}

const OWN_FOLDERS = ['runs', 'checkpoints', 'worktrees', 'kept'];

const isInRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (folder !== dirname(folder) && isInRepository(dirname(folder)));

/** False where git's list of excluded paths cannot be found or written. */
function excludeFromGit(workspace: string): boolean {
  try {
    const answer = gitAnswer(workspace, ['rev-parse', '--git-path', 'info/exclude']).trim();
    if (answer === '') return false;
    const file = resolve(workspace, answer);
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split(/\r?\n/) : [];
    const missing = OWN_FOLDERS.map((name) => `**/.moss/${name}/`).filter((line) => !lines.includes(line));
    mkdirSync(dirname(file), { recursive: true });
    if (missing.length > 0) appendFileSync(file, `\n${missing.join('\n')}\n`);
    return true;
  } catch {
    return false;
  }
}

/**
 * `git clean -x` and `git stash --all` take ignored files, but pass over a repository inside the repository.
 * So the folder becomes an empty one. Git then no longer reads the .gitignore in it, and is told in two other
 * places: `git clean` can delete the one in .moss, and the other does not travel with a copy of the files.
 */
function shieldFromGit(folder: string): void {
  const [marker, ignoreFile] = [join(folder, '.git'), join(dirname(folder), '.gitignore')];
  const hasIgnoreFile = lstatSync(ignoreFile, { throwIfNoEntry: false }) !== undefined;
  if (hasIgnoreFile && existsSync(join(marker, 'HEAD'))) return;
  const workspace = dirname(dirname(folder));
  if (!isInRepository(workspace) || !excludeFromGit(workspace)) return;
  if (!hasIgnoreFile)
    writeWhole(ignoreFile, ['.gitignore', ...OWN_FOLDERS].map((name) => `/${name}\n`).join(''));
  refuseLink(marker);
  for (const name of ['objects', 'refs']) mkdirSync(join(marker, name), { recursive: true });
  writeWhole(join(marker, 'HEAD'), 'ref: refs/heads/main\n');
}

/** Makes one of moss's folders directly under .moss, which git neither lists nor cleans. */
export function makeIgnored(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeWhole(join(folder, '.gitignore'), '*\n');
  shieldFromGit(folder);
}
