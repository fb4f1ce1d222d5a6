// A board in a program's own hands. No permission rule applies: the commands are the program's, not a model's.
import { StringDecoder } from 'node:string_decoder';
import * as z from 'zod';
import { Exit, MossError } from '../../shared/error.ts';
import { Agent } from '../../shared/wire.ts';
import type { Board } from '../device/link/board.ts';
import { scanBuild } from '../device/deploy/build.ts';
import { deployRelease, rollBack } from '../device/deploy/release.ts';
import { execJob } from '../device/jobs/exec.ts';
import type { JobEvent } from '../device/jobs/events.ts';
import { openDevice as openBoard } from '../device/link/open.ts';
import { listDevices as registered } from '../device/registry/registry.ts';
import type { Device, DeviceEntry, DeviceOptions, ExecOptions, ExecResult } from './device-types.ts';
import { amount, callback, count, pathIn, prompt, signal, texts } from './options.ts';
import { validate, validateOptions, workspaceAt } from './options.ts';

const LARGEST_OUTPUT = 64 * 2 ** 20;

async function exec(board: Board, command: string, options: ExecOptions = {}): Promise<ExecResult> {
  const shape = { cwd: z.string(), env: z.record(z.string(), z.string()), source: texts, timeoutMs: amount };
  const streams = { input: z.union([z.string(), z.instanceof(Uint8Array)]), onOutput: callback };
  validateOptions('exec()', { ...shape, ...streams, signal }, options);
  // A shell takes an empty command for a success.
  validate('exec(): command', z.string().trim().min(1, 'it is empty'), command);
  const { input, onOutput, signal: stop, ...spec } = options;
  const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  const kept = { stdout: '', stderr: '' };

  function take(text: string, stream: 'stdout' | 'stderr'): void {
    if (text === '') return;
    if (onOutput) return onOutput(text, stream);
    kept[stream] += text;
    if (kept[stream].length <= LARGEST_OUTPUT) return;
    throw new MossError(Exit.usage, 'The command printed over 64 MiB.', { next: 'Read it with onOutput.' });
  }
  function onEvents(events: JobEvent[]): void {
    for (const event of events) {
      if (event.type === 'trimmed')
        throw new MossError(Exit.device, `${event.bytes} bytes of output were lost while the link was down.`);
      if (event.type !== 'output') continue;
      const stream = event.isStderr ? 'stderr' : 'stdout';
      take(decoders[stream].write(event.data), stream);
    }
  }
  const feed = input === undefined ? undefined : [Buffer.from(input)];
  const end = await execJob(board, { command, ...spec }, { signal: stop, input: feed, onEvents });
  for (const stream of ['stdout', 'stderr'] as const) take(decoders[stream].end(), stream);
  if (end.kind === 'EXITED' || end.kind === 'TIMED_OUT') {
    const timedOut = end.kind === 'TIMED_OUT';
    return { exitCode: timedOut ? null : (end.exitCode ?? null), timedOut, ...kept };
  }
  throw new MossError(end.kind === 'START_FAILED' ? Exit.usage : Exit.device, end.reason);
}

/** Logs in to a registered board, or takes `local`, and has the agent running there. Close it when done. */
export async function openDevice(id: string, options: DeviceOptions = {}): Promise<Device> {
  validate('openDevice(): id', z.string(), id);
  validateOptions('openDevice()', { workspace: z.string(), prompt, signal }, options);
  const workspace = workspaceAt(options.workspace);
  const board = await openBoard(id, { signal: options.signal, prompt: options.prompt });
  let identity;
  try {
    identity = await board.call(Agent.Identify, {}, { signal: options.signal });
  } catch (error) {
    await board.close();
    throw error;
  }
  const { hostname, model, profile, serial, os, kernel, arch, cores, memoryBytes, agent } = identity;
  const agentVersion = agent?.version ?? '';
  return {
    id: board.id,
    info: { hostname, model, profile, serial, os, kernel, arch, cores, memoryBytes, agentVersion },
    exec: (command, given) => exec(board, command, given),
    async deploy(path, given = {}) {
      const commands = { start: z.string(), health: z.string(), healthTimeoutMs: amount };
      validateOptions(
        'deploy()',
        { name: z.string(), ...commands, keep: count, include: texts, signal },
        given,
      );
      const include = given.include?.map((one) => pathIn(workspace, one));
      const build = await scanBuild(pathIn(workspace, path), { signal: given.signal, workspace, include });
      return { ...(await deployRelease(board, build, { ...given, workspace })), leftOut: build.leftOut };
    },
    rollback: async (name, given) => ({
      ...(await rollBack(board, name, { signal: given?.signal, workspace })),
      leftOut: [],
    }),
    close: () => board.close(),
    [Symbol.asyncDispose]: () => board.close(),
  };
}

/** The boards that `moss device add` registered. `local` is not among them. */
export function listDevices(): DeviceEntry[] {
  return registered().map(({ id, host, kind, labels }) => ({ id, host, kind, labels }));
}
