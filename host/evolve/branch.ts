// All that evolve does to the user's repository: it reads, adds git objects, and moves one branch forward.
import { refuse } from '../../shared/error.ts';
import { shellWord } from '../../shared/text.ts';
import { Repository } from '../review/repository.ts';
import type { Candidate, Survey } from './machine.ts';

const succeeds = (work: Promise<unknown>): Promise<boolean> =>
  work.then(
    () => true,
    () => false,
  );

export class Branch {
  readonly repository: Repository;
  readonly name: string;
  readonly #ref: string;

  private constructor(repository: Repository, name: string) {
    this.repository = repository;
    this.name = name;
    this.#ref = `refs/heads/${name}`;
  }

  static async of(workspace: string, name: string): Promise<Branch> {
    const repository = await Repository.around(workspace);
    if (repository.root !== workspace) {
      refuse('Evolve works on a whole repository, from its top.', `cd ${shellWord(repository.root)}`);
    }
    if (
      /^(-|HEAD$)/.test(name) ||
      !(await succeeds(repository.text('check-ref-format', `refs/heads/${name}`)))
    )
      refuse(`Git takes no branch called "${name}".`);
    return new Branch(repository, name);
  }

  async survey(): Promise<Survey> {
    const { repository } = this;
    const [status, head, tip, hasIdentity, checkedOutIn] = await Promise.all([
      repository.text(
        '--no-optional-locks',
        'status',
        '--porcelain',
        '-z',
        '--no-renames',
        '--untracked-files=normal',
      ),
      repository.commitOf('HEAD'),
      repository.commitOf(this.#ref),
      succeeds(repository.text('var', 'GIT_COMMITTER_IDENT')),
      this.#checkedOutIn(),
    ]);
    const lines = status.split('\0').filter((line) => line !== '' && !line.startsWith('?? .moss/'));
    const isMerged = head === undefined || tip === undefined || (await this.#holds(head, tip));
    const relation = isMerged ? 'merged' : (await this.#holds(tip, head)) ? 'ahead' : 'diverged';
    return {
      uncommitted: lines.map((line) => line.slice(3)),
      head,
      tip,
      hasIdentity,
      checkedOutIn,
      relation,
    };
  }

  /** Whether the commit has landed: it is on the branch, or has been merged from there. */
  async hasLanded(commit: string): Promise<boolean> {
    return (await this.#holds(this.#ref, commit)) || this.#holds('HEAD', commit);
  }

  /** A commit that is on no branch yet. */
  async makeCommit(tree: string, base: string, message: string): Promise<string> {
    return (await this.repository.bytes(['commit-tree', tree, '-p', base], message)).toString().trim();
  }

  /** False where a person has moved the branch or checked it out since it was surveyed. */
  async moveTo({ commit, baseline }: Candidate): Promise<boolean> {
    const { repository } = this;
    if ((await this.#checkedOutIn()) !== undefined) return false;
    try {
      await repository.text(
        'update-ref',
        '--no-deref',
        '-m',
        'moss evolve',
        this.#ref,
        commit,
        baseline.tip ?? '',
      );
      return true;
    } catch (error) {
      if ((await repository.commitOf(this.#ref)) === baseline.tip) throw error;
      return false;
    }
  }

  #holds(later: string, earlier: string): Promise<boolean> {
    return succeeds(this.repository.text('merge-base', '--is-ancestor', earlier, later));
  }

  async #checkedOutIn(): Promise<string | undefined> {
    const worktrees = (await this.repository.text('worktree', 'list', '--porcelain')).split('\n\n');
    const found = worktrees.find((text) => text.split('\n').includes(`branch ${this.#ref}`));
    return found && /^worktree (.*)/.exec(found)?.[1];
  }
}
