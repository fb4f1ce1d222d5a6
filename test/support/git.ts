import { execFileSync } from 'node:child_process';

/** Makes the folder a repository whose one commit holds its files. Returns how to run git there. */
export function initRepository(folder: string) {
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: folder, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.invalid');
  git('add', '--all');
  git('commit', '--quiet', '--allow-empty', '-m', 'Begin');
  return git;
}
