// `local`: the same agent and the same gRPC, on this machine and without SSH.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect, type Socket } from 'node:net';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { AGENT_FOLDER, agentFile, isPrivate, shortHash, socketPath } from '../../../shared/agent-folder.ts';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { USUAL_MODE, writeWhole } from '../../../shared/write.ts';
import { unmarked } from '../../workspace/shell/unmarked.ts';
import { LinkError, type Transport } from './transport.ts';

export interface AgentBundle {
  content: Buffer;
  hash: string;
}

/** Longer than an agent may take to stop its jobs. */
const COMMAND_MS = 90_000;

let bundle: AgentBundle | undefined;

/** The agent that this moss installs on every board. */
export function agentBundle(): AgentBundle {
  if (bundle) return bundle;
  const content = readFileSync(createRequire(import.meta.url).resolve('#agent'));
  return (bundle = { content, hash: shortHash(content) });
}

/** A copy, because the agent runs its own file again later, when the package may have been replaced. */
function install(folder: string, { content, hash }: AgentBundle): string {
  const file = agentFile(folder, hash);
  if (existsSync(file) && readFileSync(file).equals(content)) return file;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeWhole(file, content, { mode: USUAL_MODE });
  return file;
}

export async function runLocalAgent(
  command: 'start' | 'stop',
  folder: string,
  agent = agentBundle(),
  env = childEnvironment(),
): Promise<void> {
  try {
    const args = [install(folder, agent), command, '--dir', folder];
    await new Promise<void>((resolve, reject) => {
      execFile(
        ...unmarked(process.execPath, args),
        { env, timeout: COMMAND_MS, killSignal: 'SIGKILL' },
        (error, _stdout, stderr) => (error ? reject(new Error(stderr.trim() || error.message)) : resolve()),
      );
    });
  } catch (error) {
    throw new MossError(Exit.device, `The agent did not ${command} on this machine: ${messageOf(error)}`, {
      next: `Make sure that you can write to ${folder}, and that its disk has room.`,
    });
  }
}

async function dial(path: string): Promise<Socket | undefined> {
  if (!isPrivate(dirname(path))) return undefined;
  const socket = connect({ path, allowHalfOpen: true });
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}

export function localTransport(
  options: { folder?: string; env?: NodeJS.ProcessEnv; agent?: AgentBundle } = {},
): Transport {
  const { folder = join(homedir(), AGENT_FOLDER), agent = agentBundle() } = options;
  const uid = process.getuid?.();
  if (uid === undefined) {
    throw new MossError(Exit.device, 'The local device needs Linux or macOS.', {
      next: 'Run moss inside WSL, or add a board: moss device add ID HOST',
    });
  }
  const path = socketPath(folder, agent.hash, uid);
  return {
    async open() {
      const running = await dial(path);
      if (running) return running;
      await runLocalAgent('start', folder, agent, options.env);
      const started = await dial(path);
      if (started) return started;
      throw new LinkError('The agent on this machine ended as soon as it had started.', {
        next: `Read ${join(folder, 'agent.log')}`,
      });
    },
    close() {},
    // The agent may have been started from another terminal, with another PATH or virtual environment.
    environment: () =>
      Object.fromEntries(
        Object.entries(options.env ?? childEnvironment()).map(([name, value = '']) => [name, value]),
      ),
  };
}
