// A board in a program's own hands. No permission rule applies: the commands are the program's, not a model's.
import { StringDecoder } from 'node:string_decoder';
import * as z from 'zod';
import { Exit, MossError } from '../../shared/error.ts';
import { holdBoard } from '../app/device/board.ts';
import { deploy, rollback } from '../app/device/deploy.ts';
import { execCommand } from '../app/device/exec.ts';
import { listBoards } from '../app/device/list.ts';
import type { Board } from '../device/link/board.ts';
import type { Device, DeviceEntry, DeviceOptions, ExecOptions, ExecResult } from './device-types.ts';
import { amount, callback, count, pathIn, prompt, signal, texts } from './options.ts';
import { validate, validateOptions, workspaceAt } from './options.ts';

const LARGEST_OUTPUT = 64 * 2 ** 20;

/** Made once: that takes a tenth as long as a short command does. */
const EXEC_OPTIONS = z
  .strictObject({
    cwd: z.string(),
    env: z.record(z.string(), z.string()),
    source: texts,
    timeoutMs: amount,
    input: z.union([z.string(), z.instanceof(Uint8Array)]),
    onOutput: callback,
    signal,
  })
  .partial();
/** A shell takes an empty command for a success. */
const COMMAND = z.string().trim().min(1, 'it is empty');

async function exec(board: Board, command: string, options: ExecOptions = {}): Promise<ExecResult> {
  validate('exec()', EXEC_OPTIONS, options);
  validate('exec(): command', COMMAND, command);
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
  const feed = input === undefined ? undefined : [Buffer.from(input)];
  const end = await execCommand(
    { ...spec, device: board, command, input: feed },
    {
      signal: stop,
      onOutput: (data, stream) => take(decoders[stream].write(data), stream),
      onLoss(bytes) {
        throw new MossError(Exit.device, `${bytes} bytes of output were lost while the link was down.`);
      },
    },
  );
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
  const { board, info } = await holdBoard(id, { signal: options.signal, prompt: options.prompt });
  return {
    id: board.id,
    info,
    exec: (command, given) => exec(board, command, given),
    async deploy(path, given = {}) {
      const commands = { start: z.string(), health: z.string(), healthTimeoutMs: amount };
      validateOptions(
        'deploy()',
        { name: z.string(), ...commands, keep: count, include: texts, signal },
        given,
      );
      const include = given.include?.map((one) => pathIn(workspace, one));
      const { signal: stop, ...release } = given;
      return deploy(
        { ...release, device: board, path: pathIn(workspace, path), include, workspace },
        { signal: stop },
      );
    },
    rollback: async (name, given) => ({
      ...(await rollback({ device: board, name, workspace }, { signal: given?.signal })),
      leftOut: [],
    }),
    close: () => board.close(),
    [Symbol.asyncDispose]: () => board.close(),
  };
}

/** The boards that `moss device add` registered. `local` is not among them. */
export function listDevices(): DeviceEntry[] {
  return listBoards().map(({ device: { id, host, kind, labels } }) => ({ id, host, kind, labels }));
}
