// `git clean -x` and `git stash --all` take ignored files, but pass over a repository inside the repository.
// So while a run's commands may be running, each of moss's folders holds an empty one. Git then no longer
// reads the .gitignore inside them, and must be told from outside.
import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { hasCode } from '../../shared/error.ts';
import { writeWhole } from '../../shared/write.ts';
import { gitAnswer } from '../workspace/git.ts';
import { ownerOf } from './owner.ts';
import { stateFolder } from '../workspace/state-folder.ts';

const FOLDERS = ['runs', 'checkpoints', 'worktrees', 'kept'];
const IGNORED = ['.gitignore', ...FOLDERS].map((name) => `/${name}\n`).join('');

const entryAt = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });
const textAt = (path: string): string => (entryAt(path)?.isFile() ? readFileSync(path, 'utf8') : '');

const isInRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (folder !== dirname(folder) && isInRepository(dirname(folder)));

const markersIn = (state: string): string[] =>
  FOLDERS.filter((name) => entryAt(join(state, name))?.isDirectory()).map((name) =>
    join(state, name, '.git'),
  );

function addToExcludeFile(workspace: string): void {
  const answer = gitAnswer(workspace, ['rev-parse', '--git-path', 'info/exclude']).trim();
  if (answer === '') return;
  const file = resolve(workspace, answer);
  const lines = textAt(file).split(/\r?\n/);
  const missing = FOLDERS.map((name) => `**/.moss/${name}/`).filter((line) => !lines.includes(line));
  if (missing.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `\n${missing.join('\n')}\n`);
}

function raise(workspace: string, runId: string | undefined): void {
  if (!isInRepository(workspace)) return;
  const state = stateFolder(workspace);
  const markers = markersIn(state);
  const ignoreFile = join(state, '.gitignore');
  const wasUp = markers.some((marker) => existsSync(marker));
  if (!wasUp && !entryAt(ignoreFile)) writeWhole(ignoreFile, IGNORED);
  // The file is the user's own, or git has just stashed it. Writing a new one would make `git stash pop` fail.
  if (textAt(ignoreFile) !== IGNORED) addToExcludeFile(workspace);
  for (const marker of markers) {
    if (entryAt(marker)?.isSymbolicLink()) rmSync(marker);
    if (existsSync(join(marker, 'HEAD'))) continue;
    for (const name of ['objects', 'refs']) mkdirSync(join(marker, name), { recursive: true });
    writeWhole(join(marker, 'HEAD'), 'ref: refs/heads/main\n');
  }
  const hold = runId && join(state, 'runs', '.git', runId);
  if (hold && !existsSync(hold)) writeWhole(hold, '');
}

function lower(workspace: string, runId: string): void {
  const state = stateFolder(workspace);
  const holds = join(state, 'runs', '.git');
  if (!existsSync(join(holds, runId))) return;
  rmSync(join(holds, runId));
  const isOpen = (name: string): boolean =>
    existsSync(join(state, 'runs', name)) && ownerOf(join(state, 'runs', name)) !== undefined;
  if (readdirSync(holds).some(isOpen)) return;
  for (const marker of markersIn(state)) rmSync(marker, { recursive: true, force: true });
  if (textAt(join(state, '.gitignore')) === IGNORED) rmSync(join(state, '.gitignore'), { force: true });
}

/** Another process may be at the same folders, and .git may be read-only. Neither must stop a run. */
function attempt(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTEMPTY', 'EACCES', 'EPERM', 'EROFS')) throw error;
  }
}

/** Safe to repeat, which also covers new folders. With `runId`, the shield stays until that run closes. */
export const raiseShield = (workspace: string, runId?: string): void =>
  attempt(() => raise(workspace, runId));

/** The last open run removes the shield, so that the user's own `git clean` works as usual. */
export const lowerShield = (workspace: string, runId: string): void => attempt(() => lower(workspace, runId));
