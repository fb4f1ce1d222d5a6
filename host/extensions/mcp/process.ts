// A server as a child process. The SDK's own transport ends only the process that it started, which under
// npx or a shell is not the server, and ends nothing if moss is killed.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import {
  ReadBuffer,
  serializeMessage,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { hasCode } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { startWatchdog } from '../../workspace/shell/watchdog.ts';
import type { Program } from './definition.ts';

const LARGEST_MESSAGE_BYTES = 32 * 1024 * 1024;
const KEPT_CHARACTERS = 1500;
/** How long a server has to leave once its input is closed. */
const GRACE_MS = 300;

function launchOptions(
  { env, cwd = '.' }: Program,
  workspace: string,
): { cwd: string; env: Record<string, string> } {
  const folder = resolve(workspace, cwd);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`There is no folder ${folder}.`);
  const variables = Object.entries(childEnvironment(env)).map(([name, value = '']) => [name, value]);
  return { cwd: folder, env: Object.fromEntries(variables) };
}

export class ServerProcess implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why it ended, once it has. */
  end: string | undefined;
  readonly #program: Program;
  readonly #workspace: string;
  readonly #buffer = new ReadBuffer({ maxBufferSize: LARGEST_MESSAGE_BYTES });
  #stderr = '';
  #child: ChildProcess | undefined;
  #watchdog: ChildProcess | undefined;
  #closed: Promise<unknown> = Promise.resolve();

  constructor(program: Program, workspace: string) {
    this.#program = program;
    this.#workspace = workspace;
  }

  /** The last whole lines that it wrote to stderr. */
  get lastWords(): string {
    const isCut = this.#stderr.length > KEPT_CHARACTERS;
    return (isCut ? this.#stderr.slice(-KEPT_CHARACTERS).replace(/^.*/, '') : this.#stderr).trim();
  }

  async start(): Promise<void> {
    const { command, args } = this.#program;
    // In its own process group, the server does not get the Ctrl+C that interrupts a turn.
    const { cwd, env } = launchOptions(this.#program, this.#workspace);
    const id = randomUUID();
    const child = spawn(command, args, { cwd, env: { ...env, MOSS_SERVER_ID: id }, detached: true });
    const watchdog = child.pid === undefined ? undefined : startWatchdog(child.pid, `MOSS_SERVER_ID=${id}`);
    this.#child = child;
    this.#watchdog = watchdog;
    this.#closed = Promise.allSettled([once(child, 'close'), watchdog && once(watchdog, 'exit')]);
    child.stdin.on('error', () => {});
    child.stdout.on('data', (data: Buffer) => this.#read(data));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_CHARACTERS - 1);
    });
    child.on('exit', (code, signal) => {
      this.end ??= code === null ? `It was ended by ${signal}.` : `It exited with status ${code}.`;
      watchdog?.stdin?.destroy();
      // A process that left the group may still hold the pipes.
      setTimeout(() => child.stdio.forEach((stream) => stream?.destroy()), GRACE_MS).unref();
    });
    child.on('close', () => this.onclose?.());
    await once(child, 'spawn').catch((error: unknown) => {
      // A search gives EACCES for a missing program too, if a folder on the PATH is closed.
      if (!hasCode(error, 'ENOENT', 'EACCES')) throw error;
      const advice = /\s/.test(command) ? ' Its arguments belong in "args".' : '';
      throw new Error(`There is no program "${command}" that you may run.${advice}`);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.#child?.stdin?.end();
    const timer = setTimeout(() => this.#watchdog?.stdin?.destroy(), GRACE_MS);
    await this.#closed;
    clearTimeout(timer);
  }

  #read(data: Buffer): void {
    try {
      this.#buffer.append(data);
    } catch {
      this.end ??= 'It sent a message of more than 32 MiB.';
      return void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // A line that is not a protocol message is stray log output.
      }
    }
  }
}

/** Windows has no process groups, and needs the SDK's way of finding `npx.cmd`. */
export async function processTransport(program: Program, workspace: string): Promise<Transport> {
  if (process.platform !== 'win32') return new ServerProcess(program, workspace);
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const { command, args } = program;
  return new StdioClientTransport({ command, args, ...launchOptions(program, workspace), stderr: 'ignore' });
}
