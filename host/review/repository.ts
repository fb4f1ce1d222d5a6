// A repository, and views of it that leave no trace there.
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { MossError, refuse } from '../../shared/error.ts';
import { git, hookVariables } from '../workspace/git.ts';

export class Repository {
  /** The top of the working tree. */
  readonly root: string;
  readonly #env: Record<string, string>;

  constructor(root: string, env: Record<string, string> = {}) {
    this.root = root;
    this.#env = env;
  }

  static async around(folder: string): Promise<Repository> {
    const top = await new Repository(folder, hookVariables())
      .text('rev-parse', '--show-toplevel')
      .catch((error: unknown) => {
        if (!(error instanceof MossError) || error.next) throw error;
        refuse(error.message, 'Run this inside a git repository.');
      });
    return new Repository(realpathSync(top), hookVariables());
  }

  bytes(args: string[], input?: Buffer | string): Promise<Buffer> {
    return git(this.root, args, { env: this.#env, input });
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
        ...this.#env,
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
