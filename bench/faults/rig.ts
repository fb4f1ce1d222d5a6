// A board behind a real sshd and a cable, and a host, in a mount namespace of their own. There each has a small
// disk that can be filled, and the board a boot id that can be changed, and this machine notices neither.
import { spawn, type ChildProcess } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { homeEnvironment, MOSS } from '../../test/support/moss.ts';
import { kill, processesWithHomeIn } from '../../test/support/processes.ts';
import { removeScratch, scratch, SCRATCH_ROOT } from '../../test/support/scratch.ts';
import { startSshd } from '../../test/support/sshd.ts';
import { waitFor } from '../../test/support/wait.ts';

export const DEVICE = 'board';

export interface Output {
  stdout: string;
  stderr: string;
}

/** A running `moss`. Its `code` is null if a signal ended it. */
export interface Command {
  child: ChildProcess;
  output: Output;
  done: Promise<Output & { code: number | null }>;
}

export interface Process {
  pid: number;
  command: string;
}

export interface Rig {
  board: Awaited<ReturnType<typeof startSshd>>;
  host: { home: string; disk: string };
  /** How this process reaches a path of the namespace. */
  outside(path: string): string;
  moss(args: string[], options?: { cwd?: string; env?: Record<string, string> }): Command;
  /** All but the SSH server's own. */
  boardProcesses(): Process[];
  agentPid(): number | undefined;
  changeBootId(): void;
  stop(): Promise<void>;
}

const MOUNTS = `
  mount -t tmpfs -o size=$4,mode=700 none "$1" && mount -t tmpfs -o size=$4,mode=700 none "$2" &&
  mount --bind "$3" /proc/sys/kernel/random/boot_id && echo ready && exec cat`;

/** Empty for a file that is not there, as happens under /proc at any moment. */
export function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

export function processesOf(home: string): Process[] {
  return processesWithHomeIn(home)
    .map((pid) => ({ pid, command: textOf(`/proc/${pid}/cmdline`).replaceAll('\0', ' ').trim() }))
    .filter(({ command }) => command !== '' && !/^\S*sshd\b/.test(command));
}

/** `holder` keeps the namespace until its input closes, and `enter` is a prefix that runs a command in it. */
async function openNamespace(mounts: string[]): Promise<{ holder: ChildProcess; enter: string[] }> {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const holder = spawn('unshare', [uid === 0 ? '-m' : '-Urm', 'sh', '-c', MOUNTS, '-', ...mounts]);
  const { output } = watched(holder);
  await waitFor('a mount namespace', () => {
    if (output.stderr) throw new Error(`The faults need a mount namespace: ${output.stderr}`);
    return output.stdout;
  });
  // Only root can mount, and an sshd that takes itself for root wants other users to exist.
  const asUser = ['-U', '--preserve-credentials', 'unshare', `--map-user=${uid}`, `--map-group=${gid}`];
  return { holder, enter: ['nsenter', '-t', String(holder.pid), '-m', ...(uid === 0 ? [] : asUser)] };
}

function watched(child: ChildProcess): Command {
  const output = { stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr?.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  const done: Command['done'] = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, ...output }));
  });
  return { child, output, done };
}

export async function startRig(diskSize = '24m'): Promise<Rig> {
  const [home, host] = [scratch(), { home: scratch(), disk: scratch() }];
  const [folder, bootId] = [join(home, '.moss-agent'), join(scratch(), 'boot_id')];
  const changeBootId = (): void => writeFileSync(bootId, `${randomUUID()}\n`);
  mkdirSync(folder);
  changeBootId();
  const { holder, enter } = await openNamespace([folder, host.disk, bootId, diskSize]);
  const board = await startSshd({ home, wrap: enter });
  // sshd writes its title over its environment, so it cannot be found by its home.
  const stopServer = (): void => void board.stop();
  process.once('exit', stopServer);
  const environment = homeEnvironment(host.home);
  board.addTo({ env: environment }, DEVICE);
  return {
    board,
    host,
    changeBootId,
    outside: (path) => `/proc/${holder.pid}/root${path}`,
    moss(args, { cwd = host.disk, env } = {}) {
      const [program = '', ...rest] = [...enter, 'env', '-C', cwd, process.execPath, MOSS, ...args];
      return watched(
        spawn(program, rest, { env: { ...environment, ...env }, stdio: ['ignore', 'pipe', 'pipe'] }),
      );
    },
    boardProcesses: () => processesOf(home),
    agentPid: () => processesOf(home).find(({ command }) => command.includes('.cjs serve'))?.pid,
    async stop() {
      for (const { pid } of processesOf(host.home)) kill(pid);
      process.off('exit', stopServer);
      await board.stop();
      holder.stdin?.end();
    },
  };
}

/** However this process ends, its rigs end with it. */
export function leaveNothing(): void {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
  process.on('exit', () => {
    for (const pid of processesWithHomeIn(SCRATCH_ROOT)) kill(pid);
    removeScratch();
  });
}
