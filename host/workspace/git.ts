// The one way in which moss runs git: no hook, monitor or replaced object of the repository has a say.
import { execFile, spawnSync } from 'node:child_process';
import { devNull } from 'node:os';
import { Exit, hasCode, MossError, refuse } from '../../shared/error.ts';
import { childEnvironment } from '../../shared/secrets.ts';

const MOST_OUTPUT_BYTES = 256 * 2 ** 20;
const QUESTION_TIMEOUT_MS = 30_000;

/** A sandboxed model can rewrite a .git folder, and these commands run outside the sandbox. */
const INERT = [
  '--no-replace-objects',
  '--literal-pathspecs',
  ...[`core.hooksPath=${devNull}`, 'core.fsmonitor=false', 'core.quotePath=false'].flatMap((it) => [
    '-c',
    it,
  ]),
];

/** Inside a git hook these are set, and would point every command at the user's own repository and index. */
const PLACES = /^GIT_(DIR|INDEX_FILE|WORK_TREE|COMMON_DIR)$/;

/** For whoever means to see what the hook sees: `git commit -a` stages into an index of its own. */
export function hookVariables(): Record<string, string> {
  const set = Object.entries(process.env).filter(([name]) => PLACES.test(name));
  return Object.fromEntries(set.map(([name, value = '']) => [name, value]));
}

function environment(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(childEnvironment()).filter(([name]) => !PLACES.test(name));
  return { ...Object.fromEntries(inherited), ...extra };
}

export class GitError extends MossError {
  /** Some commands, such as merge-file, print their result and then fail. */
  readonly stdout: Buffer;

  constructor(message: string, stdout: Buffer) {
    super(Exit.usage, message);
    this.stdout = stdout;
  }
}

/** Gives what git printed. */
export function git(
  cwd: string,
  args: string[],
  { env, input }: { env?: Record<string, string>; input?: Buffer | string } = {},
): Promise<Buffer> {
  const options = { cwd, env: environment(env), encoding: 'buffer', maxBuffer: MOST_OUTPUT_BYTES } as const;
  return new Promise((done, fail) => {
    const child = execFile('git', [...INERT, ...args], options, (error, stdout, stderr) => {
      if (!error) return done(stdout);
      if (hasCode(error, 'ENOENT'))
        return fail(
          new MossError(Exit.usage, 'This needs git, which was not found.', { next: 'Install git.' }),
        );
      fail(
        new GitError(`git ${args[0]} failed in ${cwd}: ${stderr.toString().trim() || error.message}`, stdout),
      );
    });
    // A git that ends without reading its input says why through its exit status.
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** What git printed in answer to a question. Empty where git is not installed, or has none. */
export function gitAnswer(cwd: string, args: string[], env?: Record<string, string>): string {
  const limits = { maxBuffer: MOST_OUTPUT_BYTES, timeout: QUESTION_TIMEOUT_MS };
  const { error, stdout } = spawnSync('git', [...INERT, ...args], { cwd, env: environment(env), ...limits });
  if (hasCode(error, 'ENOENT')) return '';
  if (error) refuse(`git ${args[0]} failed in ${cwd}: ${error.message}`);
  return stdout.toString();
}

/** The items of a listing made with `-z`. */
export const gitList = (cwd: string, args: string[]): string[] =>
  gitAnswer(cwd, args).split('\0').slice(0, -1);
