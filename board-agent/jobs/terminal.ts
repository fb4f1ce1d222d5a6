// Programs hold their output back unless it goes to a terminal, and `stdbuf` cannot reach a static binary.
// Node cannot make a terminal, so `script` holds one open and copies it into a pipe. The workload is not its
// child: it only writes there, and keeps its own process group, standard error and exit status.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants, openSync } from 'node:fs';
import { Readable } from 'node:stream';
import { findProgram } from '../programs.ts';

/** Without `-opost` each line feed would gain a carriage return. A width of 0 trips progress bars. */
const HOLD = 'stty -opost -echo cols 200 rows 50 && tty >&3 && read line';
const LIMIT_MS = 3000;
const TICK_MS = 100;

export interface Terminal {
  /** For the workload's standard output. The caller closes it. */
  fd: number;
  /** Of `script`. */
  pid: number | undefined;
  /** Resolves when all that was written has reached the pipe, or with false if `script` was killed first. */
  close(): Promise<boolean>;
}

/** Nothing where the board has no `script`, or no terminals to give. */
export async function openTerminal(pipeFd: number): Promise<Terminal | undefined> {
  const script = process.platform === 'linux' ? findProgram('script') : undefined;
  if (!script) return undefined;
  const holder = spawn(script, ['-qfc', HOLD, '/dev/null'], {
    cwd: '/',
    detached: true,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, SHELL: '/bin/sh' },
    stdio: ['pipe', pipeFd, 'ignore', 'pipe'],
  });
  const gone = new Promise<undefined>((resolve) => {
    holder.once('exit', () => resolve(undefined)).once('error', () => resolve(undefined));
  });
  const close = async (): Promise<boolean> => {
    // Counted in ticks: while this thread is busy parsing, `script` may be waiting for it.
    let leftMs = LIMIT_MS;
    const timer = setInterval(() => (leftMs -= TICK_MS) <= 0 && holder.kill('SIGKILL'), TICK_MS);
    holder.stdin?.on('error', () => {}).write('\n');
    await gone;
    clearInterval(timer);
    return holder.signalCode === null;
  };
  try {
    const [, , , report] = holder.stdio;
    const signal = AbortSignal.timeout(LIMIT_MS);
    const name: unknown[] | false | undefined =
      report instanceof Readable && (await Promise.race([once(report, 'data', { signal }), gone]));
    if (!name) throw new Error('script made no terminal');
    return {
      fd: openSync(String(name[0]).trim(), constants.O_WRONLY | constants.O_NOCTTY),
      pid: holder.pid,
      close,
    };
  } catch {
    await close();
    return undefined;
  }
}
