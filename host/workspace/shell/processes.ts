// Starts a command so that all of its processes can be found and ended, even after moss is killed.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { Readable } from 'node:stream';
import { hasCode } from '../../../shared/error.ts';
import { markFrom, markingCode, markPattern } from '../../../shared/process-mark.ts';
import { watchStrict, withChannel } from '../../../shared/strict/runtime.ts';
import { strictScript } from '../../../shared/strict/script.ts';
import type { Processes, StartOptions } from './start.ts';
import { startWatchdog } from './watchdog.ts';
import { startOnWindows } from './windows.ts';

/**
 * Runs "$@" in a process group that it leads. Descriptor 3 is a socket to moss, for the exit status,
 * and for a `+` once cat is deaf to the SIGTERM that follows it, which would otherwise take the output along.
 * Output passes through cat because Node's pipes are sockets, which a command
 * cannot open as /dev/stdout. MOSS_SHELL_ID and a limit mark the processes that leave the group.
 */
const supervisor = (mark: string): string => `
trap : INT TERM HUP
{ trap : INT TERM HUP; (${markingCode(mark)}MOSS_SHELL_ID=$0 exec "$@" 2>&1 3>&-); echo $? >&3; } |
  { trap '' INT TERM HUP; echo + >&3; PATH=/usr/bin:/bin:$PATH; exec cat 3>&-; }
`;

export function findOnPath(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => folder.startsWith('/'));
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

function send(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}

/**
 * Reading every process takes longer than a short command. Process ids rise, and do not wrap within a second, so
 * older ones can be skipped.
 */
function pidsSince(first: number, ageMs: number): number[] {
  if (process.platform !== 'linux') return [];
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  const hasRisen = ageMs < 1000 && Number(readFileSync('/proc/loadavg', 'latin1').split(' ').at(-1)) >= first;
  return hasRisen ? pids.filter((pid) => pid >= first) : pids;
}

function markedAmong(pids: number[], id: string): number[] {
  const limit = new RegExp(markPattern(markFrom(id)));
  return pids.filter((pid) => {
    const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, 'latin1');
    try {
      // A zombie keeps its limits. An empty command line would not tell it from a process in the middle of an exec.
      if (limit.test(read('limits'))) return !/\) Z [^)]*$/.test(read('stat'));
      return read('environ').includes(`MOSS_SHELL_ID=${id}`);
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  });
}

/** A sandbox's first process gives the command's status, and only then ends. The command did not leave it behind. */
function isWrapper(pid: number, [program]: string[]): boolean {
  try {
    return program !== undefined && readFileSync(`/proc/${pid}/comm`, 'utf8') === `${basename(program)}\n`;
  } catch {
    // It has ended by itself.
    return true;
  }
}

export function startProcesses(command: string, options: StartOptions): Processes {
  if (process.platform === 'win32') return startOnWindows(command, options);
  const { cwd, env, hasInput, wrapper, role } = options;
  const [id, startedAt] = [randomUUID(), performance.now()];
  const bash = findOnPath('bash');
  // With a socket for its input, bash takes itself for a remote shell and reads ~/.bashrc.
  const shell = bash ? [bash, '--norc'] : ['/bin/sh'];
  const script = role ? strictScript(command, role) : command;
  const stdio = [hasInput ? 'pipe' : 'ignore', 'pipe', 'ignore', 'pipe'] as const;
  const child = spawn('/bin/sh', ['-c', supervisor(markFrom(id)), id, ...wrapper, ...shell, '-c', script], {
    cwd,
    env,
    detached: true,
    stdio: role ? withChannel([...stdio]) : [...stdio],
  });
  const watchdog =
    child.pid === undefined
      ? undefined
      : startWatchdog(child.pid, `MOSS_SHELL_ID=${id}`, markPattern(markFrom(id)));
  const status = new Promise<number | null>((resolve, reject) => {
    child.on('error', reject);
    const line = child.stdio[3];
    if (!(line instanceof Readable)) return;
    let said = '';
    const code = (): number | null => (/\d/.test(said) ? Number.parseInt(said.replace('+', '')) : null);
    line.on('data', (data: Buffer) => {
      said += data.toString();
      if (said.includes('+') && code() !== null) resolve(code());
    });
    line.on('close', () => resolve(code())).on('error', () => resolve(null));
  });
  const strict = watchStrict(child, command, status);
  return {
    child,
    status: strict.ended,
    settle: () => strict.close(),
    signal(name) {
      const marked = markedAmong(pidsSince(child.pid ?? 0, performance.now() - startedAt), id);
      const left = marked.filter((pid) => !isWrapper(pid, wrapper));
      for (const pid of [...(child.pid ? [-child.pid] : []), ...marked]) send(pid, name);
      if (name === 'SIGKILL') watchdog?.kill(name);
      return left.length;
    },
  };
}
