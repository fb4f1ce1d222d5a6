// The change under review: its files, a hash that names it, and its text.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { refuse } from '../../shared/error.ts';
import type { Repository } from './repository.ts';

const DIFF = [
  'diff-tree',
  '-r',
  '--no-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=none',
];
const GITLINK = '160000';
/** A file past this size that git calls binary is taken to be binary, without reading it. */
const LARGEST_SNIFFED_BYTES = 16 * 2 ** 20;

/** By default: all that is not committed, untracked files included. At most one may be set. */
export interface DiffScope {
  commit?: string;
  /** All since the branch left this one, committed or not. */
  base?: string;
  staged?: boolean;
}

export interface Change {
  /** Of each file's path, mode and content, before and after. It stays the same once the change is committed. */
  hash: string;
  /** The tree that the change leads to. */
  tree: string;
  /** From the top of the repository. */
  files: string[];
}

export interface Diff extends Change {
  text: string;
  /** Binary files and nested repositories, which the text only names. */
  unread: string[];
}

interface ChangedFile {
  path: string;
  mode: string;
  blob: string;
}

async function commitCalled(repository: Repository, name: string): Promise<string> {
  const commit = await repository.commitOf(name.trim());
  if (commit !== undefined) return commit;
  refuse(`"${name}" is no commit in this repository.`, 'git log --oneline');
}

async function endsOf(scratch: Repository, { commit, base, staged }: DiffScope): Promise<[string, string]> {
  if ([commit !== undefined, base !== undefined, staged].filter(Boolean).length > 1)
    refuse('Give only one of --commit, --base and --staged.');
  const orNothing = async (name: string): Promise<string> =>
    (await scratch.commitOf(name)) ?? scratch.text('mktree');
  if (commit !== undefined) {
    const found = await commitCalled(scratch, commit);
    return [await orNothing(`${found}^`), await scratch.text('rev-parse', `${found}^{tree}`)];
  }
  const from =
    base === undefined
      ? await orNothing('HEAD')
      : await scratch.text('merge-base', await commitCalled(scratch, base), 'HEAD');
  return [from, staged ? await scratch.text('write-tree') : await scratch.stageAll()];
}

async function compare(scratch: Repository, ends: [string, string]): Promise<[Change, ChangedFile[]]> {
  const raw = await scratch.bytes([...DIFF, '--raw', '-z', ...ends]);
  const changed = Array.from(
    raw.toString().matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g),
    ([, mode = '', blob = '', path = '']) => ({ path, mode, blob }),
  );
  const hash = createHash('sha256').update(raw).digest('hex');
  return [{ hash, tree: ends[1], files: changed.map(({ path }) => path) }, changed];
}

export function readChange(repository: Repository, scope: DiffScope): Promise<Change> {
  return repository.inScratch(async (scratch) => (await compare(scratch, await endsOf(scratch, scope)))[0]);
}

/** An attribute, or one NUL in a comment, makes git call source code binary. */
async function isText(scratch: Repository, { blob }: ChangedFile): Promise<boolean> {
  if (Number(await scratch.text('cat-file', '-s', blob)) > LARGEST_SNIFFED_BYTES) return false;
  const bytes = await scratch.bytes(['cat-file', 'blob', blob]);
  const nuls = bytes.reduce((count, byte) => count + Number(byte === 0), 0);
  return nuls === 0 || (isUtf8(bytes) && nuls * 10 < bytes.length);
}

export function readDiff(repository: Repository, scope: DiffScope): Promise<Diff> {
  return repository.inScratch(async (scratch) => {
    const ends = await endsOf(scratch, scope);
    const [change, changed] = await compare(scratch, ends);
    const patch = (...more: string[]): Promise<string> =>
      scratch.text(...DIFF, '--patch', '--unified=10', ...ends, ...more);
    const counts = new Set((await scratch.text(...DIFF, '--numstat', '-z', ...ends)).split('\0'));
    const texts = [await patch()];
    const unread: string[] = [];
    for (const file of changed) {
      const isCalledBinary = counts.has(`-\t-\t${file.path}`) && !/^0+$/.test(file.blob);
      if (!isCalledBinary && file.mode !== GITLINK) continue;
      const text =
        isCalledBinary && (await isText(scratch, file)) && (await patch('--text', '--', file.path));
      if (text) texts.push(text);
      else unread.push(file.path);
    }
    return { ...change, text: texts.join('\n').replaceAll('\0', '␀'), unread };
  });
}
