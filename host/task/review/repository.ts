// Git, run so that no hook, monitor or replaced object of the repository has a say.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Exit, hasCode, MossError } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';

const MOST_OUTPUT_BYTES = 256 * 2 ** 20;
const PLAIN = [
  '--no-replace-objects',
  '--literal-pathspecs',
  '-c',
  `core.hooksPath=${devNull}`,
  '-c',
  'core.fsmonitor=false',
  '-c',
  'core.quotePath=false',
];

export class Repository {
  /** The top of the working tree. */
  readonly root: string;
  readonly #env: Record<string, string>;

  constructor(root: string, env: Record<string, string> = {}) {
    this.root = root;
    this.#env = env;
  }

  static async around(folder: string): Promise<Repository> {
    const top = await new Repository(folder).text('rev-parse', '--show-toplevel').catch((error: unknown) => {
      if (!(error instanceof MossError) || error.next) throw error;
      throw new MossError(Exit.usage, error.message, { next: 'Run this inside a git repository.' });
    });
    return new Repository(realpathSync(top));
  }

  bytes(args: string[], input?: Buffer | string): Promise<Buffer> {
    const env = childEnvironment(this.#env);
    const options = { cwd: this.root, env, encoding: 'buffer', maxBuffer: MOST_OUTPUT_BYTES } as const;
    return new Promise((done, fail) => {
      const child = execFile('git', [...PLAIN, ...args], options, (error, stdout, stderr) => {
        if (!error) return done(stdout);
        if (hasCode(error, 'ENOENT'))
          return fail(
            new MossError(Exit.usage, 'This needs git, which was not found.', { next: 'Install git.' }),
          );
        fail(
          new MossError(
            Exit.usage,
            `git ${args[0]} failed in ${this.root}: ${stderr.toString().trim() || error.message}`,
          ),
        );
      });
      // A git that ends without reading its input says why through its exit status.
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  async text(...args: string[]): Promise<string> {
    return (await this.bytes(args, '')).toString().trimEnd();
  }

  /** Undefined where the name is no commit. */
  commitOf(name: string): Promise<string | undefined> {
    return this.text('rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`).catch(
      () => undefined,
    );
  }

  /**
   * A view with an index and an object store of its own. It holds what is staged, but not the marks that tell
   * git to overlook a file, and whatever is added to it leaves no trace in the repository.
   */
  async inScratch<T>(work: (scratch: Repository) => Promise<T>): Promise<T> {
    const [objects, staged] = await Promise.all([
      this.text('rev-parse', '--git-path', 'objects'),
      this.bytes(['ls-files', '--stage', '-z']),
    ]);
    const folder = mkdtempSync(join(tmpdir(), 'moss-git-'));
    try {
      mkdirSync(join(folder, 'objects'));
      const scratch = new Repository(this.root, {
        GIT_INDEX_FILE: join(folder, 'index'),
        GIT_OBJECT_DIRECTORY: join(folder, 'objects'),
        GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(resolve(this.root, objects)),
      });
      await scratch.bytes(['update-index', '-z', '--index-info'], staged);
      return await work(scratch);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** Stages every file that is not ignored, and names the tree that they make. */
  async stageAll(): Promise<string> {
    await this.text('add', '--all');
    return this.text('write-tree');
  }
}
