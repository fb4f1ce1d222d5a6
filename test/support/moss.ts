import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratch, type Files } from './scratch.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MOSS = join(ROOT, 'dist/moss.cjs');

/** An environment that holds nothing of the person who runs the tests. */
export function homeEnvironment(home: string) {
  return {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: home,
    MOSS_CONFIG_DIR: join(home, '.config/moss'),
    // Each home stands for a board of its own, so tests do not queue for one another's measurements.
    MOSS_LOCK_DIR: home,
    // One for all, or each new home would compile moss afresh.
    MOSS_CODE_CACHE: join(ROOT, 'node_modules/.cache/moss'),
  };
}

interface StartOptions {
  env?: object;
  cwd?: string;
  input?: string;
}

/** A person with a home and a workspace of their own, who runs the built binary. */
export function newUser(files: Files = {}, variables: Record<string, string | undefined> = {}) {
  const home = scratch();
  const workspace = scratch(files);
  const env = { ...homeEnvironment(home), ...variables };

  /** `output` grows while it runs; `done` resolves to it, with the exit code. */
  function start(args: string[], options: StartOptions = {}) {
    const child = spawn(process.execPath, [MOSS, ...args], {
      cwd: options.cwd ?? workspace,
      env: { ...env, ...options.env },
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    child.stdin?.end(options.input);
    const output = { stdout: '', stderr: '' };
    child.stdout!.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr!.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    const done = new Promise<any>((resolve) => {
      child.on('close', (code) => resolve({ code, ...output, all: output.stdout + output.stderr }));
    });
    return { child, output, done };
  }

  const moss = (args: string[], options?: StartOptions) => start(args, options).done;

  /** Adds --json, and parses what was printed. */
  async function json(args: string[], options?: StartOptions) {
    const result = await moss([...args, '--json'], options);
    try {
      return { ...result, value: JSON.parse(result.stdout) };
    } catch {
      throw new Error(`moss ${args.join(' ')} printed no JSON (exit ${result.code}):\n${result.all}`);
    }
  }

  return { home, workspace, env, start, moss, json };
}
