// A clean copy of a commit. It has its own repository with no remote, so a model's git commands there affect nothing
// else. moss ignores that repository, and reads and writes the files through the user's.
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { makeIgnored, stateFolder } from '../workspace/state-folder.ts';
import { Repository } from '../review/repository.ts';
import { git } from '../workspace/git.ts';

const pathsIn = (listing: Buffer): string[] => listing.toString('latin1').split('\0').filter(Boolean);

export class Copy {
  readonly folder: string;
  readonly #repository: Repository;

  constructor(repository: Repository, folder: string) {
    this.#repository = repository;
    this.folder = folder;
  }

  /** Makes the folder, with no files yet, and with `branch` at `base` for a model to compare with. */
  async create(branch: string, base: string): Promise<void> {
    const { folder } = this;
    const { root } = this.#repository;
    this.delete();
    mkdirSync(folder, { recursive: true });
    makeIgnored(stateFolder(root, 'worktrees'));
    const asked = ['--show-object-format', '--git-path', 'objects', '--git-path', 'shallow'];
    const [format, objects = '', shallow = ''] = (await this.#repository.text('rev-parse', ...asked)).split(
      '\n',
    );
    await git(folder, [
      'init',
      '--quiet',
      '--template=',
      `--object-format=${format}`,
      `--initial-branch=${branch}`,
    ]);
    writeFileSync(join(folder, '.git/objects/info/alternates'), `${resolve(root, objects)}\n`);
    if (existsSync(resolve(root, shallow))) cpSync(resolve(root, shallow), join(folder, '.git/shallow'));
    await git(folder, ['reset', '--quiet', base]);
  }

  /** Makes the tracked files those of a commit or tree. What git ignores stays. */
  async checkOut(tree: string): Promise<void> {
    await (await this.#view('index')).text('read-tree', '--reset', '-u', tree);
  }

  /** What is there that `base` lacks and git does not ignore. Paths are bytes, held as Latin-1. */
  async added(base: string): Promise<string[]> {
    return (await this.#list(base)).added;
  }

  /** The tree of the files as they are, less `leftOut`. The .moss folder stays as `base` has it. */
  async snapshot(base: string, leftOut: string[]): Promise<string> {
    const { view, tracked, added } = await this.#list(base);
    const skipped = new Set(leftOut);
    const paths = [...tracked, ...added.filter((path) => !skipped.has(path))];
    const listing = Buffer.from(paths.map((path) => `${path}\0`).join(''), 'latin1');
    // Unlike `git add`, this starts no git in a submodule, whose configuration a model may have written.
    await view.bytes(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], listing);
    return view.text('write-tree');
  }

  delete(): void {
    for (const path of [this.folder, `${this.folder}.index`, `${this.folder}.listing`])
      rmSync(path, { recursive: true, force: true });
  }

  /** Uses an index with no file times, so that a change that keeps a file's time is still seen. */
  async #list(base: string): Promise<{ view: Repository; tracked: string[]; added: string[] }> {
    rmSync(`${this.folder}.listing`, { force: true });
    const view = await this.#view('listing');
    await view.text('read-tree', base);
    const list = async (...flags: string[]): Promise<string[]> =>
      pathsIn(await view.bytes(['ls-files', '-z', ...flags])).filter((path) => !/^\.moss(\/|$)/i.test(path));
    const [tracked, added] = await Promise.all([list('--cached'), list('--others', '--exclude-standard')]);
    return { view, tracked, added };
  }

  async #view(index: 'index' | 'listing'): Promise<Repository> {
    const { folder } = this;
    const settings = ['core.sparseCheckout', 'submodule.recurse', 'core.splitIndex', 'core.ignoreStat'];
    return new Repository(folder, {
      GIT_DIR: await this.#repository.text('rev-parse', '--absolute-git-dir'),
      GIT_WORK_TREE: folder,
      GIT_INDEX_FILE: `${folder}.${index}`,
      GIT_CONFIG_PARAMETERS: settings.map((name) => `'${name}=false'`).join(' '),
    });
  }
}
