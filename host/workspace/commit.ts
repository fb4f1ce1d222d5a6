// Which commit a folder is at, and whether its files still are that commit's.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gitAnswer, gitList } from './git.ts';

export interface Commit {
  sha: string;
  /** A tracked file differs from the commit, or a file that git does not know takes part in the run. */
  dirty: boolean;
}

/** `git status` would run the repository's filter commands, which a sandboxed model can have written. */
function withoutFilters(folder: string): Record<string, string> {
  const keys = gitList(folder, ['config', '-z', '--name-only', '--get-regexp', String.raw`^filter\.`]);
  const blanks = keys.flatMap((key, index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, ''],
  ]);
  return { GIT_CONFIG_COUNT: String(keys.length), ...Object.fromEntries(blanks) };
}

/** Spares starting git twice, only to hear that there is none. */
function mayBeInRepository(folder: string): boolean {
  return (
    existsSync(join(folder, '.git')) || (dirname(folder) !== folder && mayBeInRepository(dirname(folder)))
  );
}

/** Untracked files count only under `used`. Undefined outside a repository, and before its first commit. */
export function commitOf(folder: string, used: readonly string[] = ['.']): Commit | undefined {
  if (!existsSync(folder) || !mayBeInRepository(realpathSync(folder))) return undefined;
  const status = [
    'status',
    '--porcelain=v2',
    '--branch',
    '--no-renames',
    '--untracked-files=no',
    '--ignore-submodules=dirty',
  ];
  // Without optional locks, git leaves the user's index as it is.
  const lines = gitAnswer(folder, status, { ...withoutFilters(folder), GIT_OPTIONAL_LOCKS: '0' });
  const sha = /^# branch\.oid ([\da-f]+)$/m.exec(lines)?.[1];
  if (sha === undefined) return undefined;
  const isUnknown = (path: string): boolean =>
    gitList(folder, ['ls-files', '-z', '--others', '--exclude-standard', '--exclude=.moss/', '--', path])
      .length > 0;
  return { sha, dirty: /^[12u] /m.test(lines) || used.some(isUnknown) };
}
