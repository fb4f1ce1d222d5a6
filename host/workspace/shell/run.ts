import { once } from 'node:events';
import { statSync } from 'node:fs';
import { LONGEST_TIMER_MS } from '../../../shared/duration.ts';
import { refuse } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import type { Role } from '../../../shared/strict/script.ts';
import { BoundedOutput } from './output.ts';
import { startProcesses } from './processes.ts';

export interface ShellOptions {
  cwd: string;
  /** Added to this process's variables, less its secrets. */
  env?: Record<string, string> | undefined;
  signal?: AbortSignal | undefined;
  timeoutMs?: number | undefined;
  /** Without it, standard input is empty. */
  input?: string | undefined;
  /** Words to run the shell under, such as a sandbox. */
  wrapper?: string[] | undefined;
  /** For a command whose status decides something: it then fails when any part of it does. */
  role?: Role | undefined;
  onOutput?: ((text: string) => void) | undefined;
}

export interface ShellResult {
  /** Null unless the command ended by itself. Death by a signal is 128 plus its number, as in a shell. */
  exitCode: number | null;
  /** A sentence that names the line that failed, where that is known. */
  failedLine?: string | undefined;
  timedOut: boolean;
  aborted: boolean;
  /** Standard output and error, in order. Past a megabyte, the middle is left out. */
  output: string;
  durationMs: number;
  /** Whether it left processes running, which were then stopped. */
  leftProcesses: boolean;
}

/** Between asking processes to end and ending them. */
const GRACE_MS = 2000;
/** Linux takes no longer argument. */
const LONGEST_COMMAND_BYTES = 128 * 1024 - 1;

function checkStart(command: string, cwd: string): void {
  if (Buffer.byteLength(command) > LONGEST_COMMAND_BYTES) {
    refuse('The command is longer than 128 KiB.', 'Put it in a script, and run that.');
  }
  if (command.includes('\0')) refuse('The command holds a NUL character, which no shell takes.');
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    refuse(`Cannot run a command in ${cwd}: there is no such folder.`);
  }
}

/** Whichever comes first: the work's result, the time-out or the abort. */
async function firstOf<T>(
  work: Promise<T>,
  timeoutMs = LONGEST_TIMER_MS,
  signal?: AbortSignal,
): Promise<T | 'timeout' | 'abort'> {
  const done = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const cut = new Promise<'timeout' | 'abort'>((resolve) => {
    timer = setTimeout(resolve, Math.min(timeoutMs, LONGEST_TIMER_MS), 'timeout');
    signal?.addEventListener('abort', () => resolve('abort'), { signal: done.signal });
  });
  try {
    return await Promise.race([work, cut]);
  } finally {
    clearTimeout(timer);
    done.abort();
  }
}

/**
 * Runs a command in bash (or sh, or on Windows cmd). When it ends, times out or is aborted, everything that it
 * started is stopped. An abort resolves, so that the output so far is not lost.
 */
export async function runShell(command: string, options: ShellOptions): Promise<ShellResult> {
  const { cwd, env, signal, timeoutMs, input, wrapper = [], role, onOutput } = options;
  checkStart(command, cwd);
  if (signal?.aborted) {
    return {
      exitCode: null,
      timedOut: false,
      aborted: true,
      output: '',
      durationMs: 0,
      leftProcesses: false,
    };
  }
  const startedAt = performance.now();
  const processes = startProcesses(command, {
    cwd,
    env: childEnvironment(env),
    hasInput: input !== undefined,
    wrapper,
    role,
  });
  const { child } = processes;
  const output = new BoundedOutput();
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => {
      output.add(text);
      onOutput?.(text);
    });
  }
  // A command need not read its input.
  child.stdin?.on('error', () => {}).end(input);
  const drained = child.stdout ? once(child.stdout, 'close').catch(() => {}) : Promise.resolve();

  const end = await firstOf(processes.status, timeoutMs, signal);
  const durationMs = Math.round(performance.now() - startedAt);
  const failure = typeof end === 'object' ? end : null;
  await processes.settle();
  const survivors = processes.signal('SIGTERM');
  await firstOf(drained, GRACE_MS);
  processes.signal('SIGKILL');
  for (const stream of child.stdio) stream?.destroy();
  return {
    exitCode: typeof end === 'number' ? end : (failure?.exitCode ?? null),
    failedLine: failure?.failedLine,
    timedOut: end === 'timeout',
    aborted: end === 'abort',
    output: output.text,
    durationMs,
    leftProcesses: typeof end === 'number' && survivors > 0,
  };
}
