// Brings files from a board into the run's folder, where the model can open them and the user can find them.
import { appendFileSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod';
import { Disk, MOST_FILE_BYTES } from '../../../shared/probe-wire.ts';
import { formatBytes } from '../../../shared/size.ts';
import { plural } from '../../../shared/text.ts';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../conversation/tool.ts';
import { execJob } from '../../device/jobs/exec.ts';
import { newJobId, readCapture, type JobEvent } from '../../device/jobs/jobs.ts';
import { boardPath } from '../../policy/device.ts';
import { deviceName, type Boards, type OpenBoard } from './boards.ts';
import { commandEffect, fileEffects } from './effects.ts';
import { COMMAND_SECONDS } from './jobs.ts';
import { JobOutput } from './output.ts';
import { timeoutSeconds } from '../shell/session.ts';
import { displayPath } from '../files/path.ts';

const MOST_BYTES = 256_000_000;

const captureInput = z.object({
  files: z.array(z.string().min(1)).min(1).max(100),
  command: z.string().min(1).optional(),
  cwd: z.string().optional(),
  device: deviceName,
  timeout: timeoutSeconds,
});

type Input = z.infer<typeof captureInput>;

/** The files of one call. Their names come from the board, so only the last part of each is used, made safe. */
class Haul {
  readonly paths: string[] = [];
  readonly #context: ToolContext;
  #folder: string | undefined;
  #bytes = 0;

  constructor(context: ToolContext) {
    this.#context = context;
  }

  /** Returns a function that receives the file's bytes. */
  begin(name: string): (data: Buffer) => void {
    const { run, workspace } = this.#context;
    mkdirSync(join(run.dir, 'captures'), { recursive: true });
    this.#folder ??= mkdtempSync(join(run.dir, 'captures', 'c'));
    const tamed = posix
      .basename(name)
      .replaceAll(/[^\p{L}\p{N}._-]/gu, '_')
      .slice(-60);
    const path = join(this.#folder, `${this.paths.length + 1}-${tamed}`);
    writeFileSync(path, '');
    this.paths.push(displayPath(workspace, path));
    return (data) => {
      this.#bytes += data.length;
      if (this.#bytes > MOST_BYTES) throw new Error(`One capture takes up to ${formatBytes(MOST_BYTES)}.`);
      appendFileSync(path, data);
    };
  }
}

function pathsOf({ files, cwd = '.' }: Input, { home }: OpenBoard): string[] {
  return files.map((file) =>
    file.startsWith('~') ? boardPath(file, home) : posix.resolve(boardPath(cwd, home), file),
  );
}

async function fetchFile({ board }: OpenBoard, path: string, haul: Haul, signal: AbortSignal): Promise<void> {
  let write: ((data: Buffer) => void) | undefined;
  for (let offset = 0; ;) {
    const { data, truncated } = await board.call(
      Disk.Read,
      { path, offset, maxBytes: MOST_FILE_BYTES },
      { signal },
    );
    write ??= haul.begin(path);
    write(data);
    offset += data.length;
    if (!truncated) return;
  }
}

async function runAndFetch(
  open: OpenBoard,
  input: Input,
  haul: Haul,
  context: ToolContext,
): Promise<ToolResult> {
  const { board, home } = open;
  const { command, cwd, files, timeout = COMMAND_SECONDS } = input;
  const { signal } = context;
  const id = newJobId();
  const output = new JobOutput();
  const captured: Extract<JobEvent, { type: 'captured' }>[] = [];
  const onEvents = (events: JobEvent[]): void => {
    captured.push(...events.filter((event) => event.type === 'captured'));
    output.add(events.filter((event) => event.type !== 'captured'));
  };
  const spec = { id, command, cwd, capture: files, timeoutMs: timeout * 1000, keepBackground: false };
  const end = await execJob(board, spec, { signal, onEvents });
  for (const file of captured) {
    const path = posix.join(boardPath(cwd ?? '.', home), file.name);
    for (const effect of await fileEffects(open, 'device_read', path, signal))
      await context.authorize(effect);
    await readCapture(board, id, file, { signal, onData: haul.begin(file.name) });
  }
  return output.result(board.id, end);
}

export function deviceCaptureTool(boards: Boards): Tool {
  return defineTool({
    name: 'device_capture',
    description:
      'Fetch files, such as camera frames, from a board, to open with read_file. With command, runs it first, and files are globs under cwd for what it writes.',
    deferred: true,
    input: captureInput,
    async effects(input, context) {
      const { command, cwd, device } = input;
      const { signal } = context;
      const open = await boards.open(device, context);
      if (command !== undefined) return [await commandEffect(open, command, { cwd, signal })];
      return (
        await Promise.all(pathsOf(input, open).map((path) => fileEffects(open, 'device_read', path, signal)))
      ).flat();
    },
    async run(input, context) {
      const open = await boards[input.command === undefined ? 'open' : 'openToChange'](input.device, context);
      const haul = new Haul(context);
      const ran = input.command === undefined ? undefined : await runAndFetch(open, input, haul, context);
      if (!ran) for (const path of pathsOf(input, open)) await fetchFile(open, path, haul, context.signal);
      const summary = `${open.board.id}: captured ${plural(haul.paths.length, 'file')}`;
      const text = [...(ran ? [ran.text] : []), summary, ...haul.paths].join('\n');
      return { text, summary, isError: haul.paths.length === 0 || (ran?.isError ?? false) };
    },
  });
}
