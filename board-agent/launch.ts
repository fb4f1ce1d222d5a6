// `start` and `relay`: find the resident agent, or bring one up. They load neither gRPC nor the services.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, lstatSync, mkdirSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isPrivate, socketPath } from '../shared/agent-folder.ts';
import { shellWord } from '../shared/text.ts';
import { USUAL_MODE, writeWhole } from '../shared/write.ts';
import { USUAL_HEAP_GROWTH } from './heap.ts';
import { takeLock } from './lock.ts';
import { currentAccount, logoutPolicy } from './logind.ts';
import { findProgram } from './programs.ts';

/**
 * A small heap, which stays flat under a flood of output, and no optimising compiler to page in. With less room
 * to grow, collecting that heap again and again took a third of the CPU that an upload costs.
 */
const NODE_FLAGS = ['--optimize-for-size', '--no-opt', USUAL_HEAP_GROWTH];
/** With a threshold that it may not raise, glibc gives back the 12 MB that parsing the bundle took. */
const ALLOCATOR = { MALLOC_MMAP_THRESHOLD_: '131072' };

export interface Home {
  folder: string;
  hash: string;
  socket: string;
}

/** The setting is for the agent alone: inherited, it would change the speed of what is being measured. */
export function forgetAllocatorSetting(): void {
  for (const [name, value] of Object.entries(ALLOCATOR)) {
    if (process.env[name] === value) delete process.env[name];
  }
}

/**
 * Makes the folders. The socket's folder must be private: whoever can reach the socket can run commands as this user.
 */
export function prepareHome(folder: string, hash: string): Home {
  const uid = process.getuid?.() ?? 0;
  const socket = socketPath(folder, hash, uid);
  const guard = dirname(socket);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  mkdirSync(guard, { recursive: true, mode: 0o700 });
  const found = lstatSync(guard);
  if (found.isDirectory() && found.uid === uid) chmodSync(guard, 0o700);
  if (isPrivate(guard)) return { folder, hash, socket };
  throw new Error(
    `${guard} cannot be closed to other users: it is someone else's, or its file system has no permissions. ` +
      'Choose another place with --agent-dir.',
  );
}

export function dial(path: string): Promise<Socket | undefined> {
  const socket = connect({ path, allowHalfOpen: true });
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}

/** How Node is started for a process of the agent's that stays. */
export function nodeCommand(): { settings: string[]; node: string; flags: string[] } {
  const settings = Object.entries(ALLOCATOR).map((pair) => pair.join('='));
  return { settings, node: process.execPath, flags: NODE_FLAGS };
}

function serveCommand(folder: string): string[] {
  return [process.execPath, ...NODE_FLAGS, __filename, 'serve', '--dir', folder];
}

/** deploy/moss-agent.service runs this script, since it cannot know which Node and which version are in use. */
export function writeServeScript(folder: string): void {
  const line = [...nodeCommand().settings, 'exec', ...serveCommand(folder).map(shellWord)].join(' ');
  writeWhole(join(folder, 'serve.sh'), `${line}\n`, { mode: USUAL_MODE });
}

/** The agent closes its standard error once it listens. What it wrote there before is why it could not. */
async function launch({ folder }: Home, wrapper: string[]): Promise<string> {
  const [program, ...args] = [...wrapper, ...serveCommand(folder), '--detached'];
  const child = spawn(program, args, {
    cwd: '/',
    env: { ...ALLOCATOR, ...process.env },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  child.unref();
  return (await text(child.stderr)).trim();
}

/** Where logind kills a login's processes, the agent is moved out of the login and under the user's manager. */
function wrappers(): string[][] {
  const { killsProcesses, lingers } = logoutPolicy(currentAccount());
  const systemdRun = killsProcesses && lingers ? findProgram('systemd-run') : undefined;
  return systemdRun ? [[systemdRun, '--user', '--scope', '--quiet'], []] : [[]];
}

/** A connection to the agent, which is started first if need be. Any number may do this at once. */
export async function reachAgent(home: Home): Promise<Socket> {
  const running = await dial(home.socket);
  if (running) return running;
  const release = await takeLock(`launch ${home.socket}`);
  try {
    const other = await dial(home.socket);
    if (other) return other;
    let complaint = '';
    for (const wrapper of wrappers()) {
      complaint = await launch(home, wrapper);
      const started = await dial(home.socket);
      if (started) return started;
    }
    throw new Error(complaint || `The agent ended as it started. See ${home.folder}/agent.log.`);
  } finally {
    release();
  }
}

/** Joins standard input and output to the agent, for an SSH server that forwards no sockets. */
export function relay(socket: Socket): void {
  process.stdout.on('error', () => process.exit());
  socket.on('error', () => process.exit(1));
  socket.once('end', () => process.stdout.write('', () => process.exit()));
  process.stdin.pipe(socket).pipe(process.stdout);
}
