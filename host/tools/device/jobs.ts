// Commands on a board: in the foreground, and as background jobs.
import * as z from 'zod';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../conversation/tool.ts';
import { execJob } from '../../device/jobs/exec.ts';
import {
  listJobs,
  newJobId,
  readJob,
  startJob,
  stopJob,
  watchJob,
  type JobEvent,
} from '../../device/jobs/jobs.ts';
import type { Effect } from '../../policy/effect.ts';
import { BoardJob } from './board-job.ts';
import { deviceName, type Boards, type OpenBoard } from './boards.ts';
import { commandEffect } from './effects.ts';
import { JobOutput } from './output.ts';
import { timeoutSeconds } from '../shell/session.ts';

export const COMMAND_SECONDS = 120;
/** Ends a job that moss could not stop, because it was killed or had lost the link. */
const JOB_MS = 3_600_000;

const commandInput = z.object({ command: z.string().min(1), device: deviceName, cwd: z.string().optional() });
const jobInput = z.object({ job: z.string(), device: deviceName });

async function effectsOf(
  boards: Boards,
  { command, device, cwd }: z.infer<typeof commandInput>,
  context: ToolContext,
): Promise<Effect[]> {
  return [await commandEffect(await boards.open(device, context), command, { cwd, signal: context.signal })];
}

export function deviceExecTool(boards: Boards, choice: string): Tool {
  return defineTool({
    name: 'device_exec',
    description: `Run a shell command on a board, in its home folder. ${choice} timeout is in seconds (${COMMAND_SECONDS}).`,
    input: commandInput.extend({ timeout: timeoutSeconds }),
    effects: (input, context) => effectsOf(boards, input, context),
    async run({ command, device, cwd, timeout = COMMAND_SECONDS }, context) {
      const { board } = await boards.openToChange(device, context);
      const output = new JobOutput(context.onOutput);
      const onEvents = (events: JobEvent[]): void => void output.add(events);
      const end = await execJob(
        board,
        { command, cwd, timeoutMs: timeout * 1000, owner: context.run.id },
        { signal: context.signal, onEvents },
      );
      return output.result(board.id, end);
    },
    close: () => boards.close(),
  });
}

function startTool(boards: Boards): Tool {
  return defineTool({
    name: 'device_job_start',
    description:
      'Start a command on a board in the background. It stops with this run, or after an hour, unless keep is true.',
    deferred: true,
    input: commandInput.extend({ keep: z.boolean().optional() }),
    effects: (input, context) => effectsOf(boards, input, context),
    async run({ command, device, cwd, keep = false }, context) {
      const { board, jobs } = await boards.openToChange(device, context);
      const id = newJobId();
      // Noted first, so that an interrupt in mid-call still stops it.
      jobs.set(id, { keep });
      context.run.append({ type: 'left_running', device: board.id, jobId: id, command, keep });
      const life = keep ? {} : { timeoutMs: JOB_MS, owner: context.run.id };
      await startJob(board, { id, command, cwd, ...life }, { signal: context.signal });
      context.onJob?.(new BoardJob(board, id, command));
      return {
        text: `Started job ${id} on ${board.id}. Use device_job_logs, device_job_wait and device_job_stop.`,
        summary: `${board.id}: job ${id}`,
      };
    },
  });
}

/** Hands over each job's output once. */
class Reader {
  readonly #positions = new Map<string, number>();

  /** With `wait`, reads on until the job ends, `until` is printed, or the time is up. */
  async read(
    { board }: OpenBoard,
    id: string,
    { signal, onOutput }: ToolContext,
    wait?: { seconds: number; until?: string | undefined },
  ): Promise<ToolResult> {
    const key = `${board.id} ${id}`;
    const output = new JobOutput(onOutput);
    const enough = new AbortController();
    const onEvents = (events: JobEvent[]): void => {
      const lines = output.add(events);
      this.#positions.set(key, events.at(-1)?.sequence ?? 0);
      if (wait?.until !== undefined && lines.includes(wait.until)) enough.abort();
    };
    const timer = wait && setTimeout(() => enough.abort(), wait.seconds * 1000);
    const options = {
      after: this.#positions.get(key),
      onEvents,
      signal: AbortSignal.any([signal, enough.signal]),
    };
    const end = await (wait ? watchJob : readJob)(board, id, options)
      .catch((error: unknown) => {
        if (!enough.signal.aborted) throw error;
        return undefined;
      })
      .finally(() => clearTimeout(timer));
    return output.result(`job ${id} on ${board.id}`, end);
  }
}

async function listing({ board }: OpenBoard, signal: AbortSignal): Promise<ToolResult> {
  const lines = (await listJobs(board, { signal }))
    .filter(({ end }, at, all) => !end || at >= all.length - 10)
    .map(({ id, end, command }) => `${id} ${end ? 'ended' : 'running'}: ${command.slice(0, 200)}`);
  return { text: lines.join('\n') || `${board.id} has no jobs.` };
}

export function deviceJobTools(boards: Boards): Tool[] {
  const reader = new Reader();
  const looking = async (device: string | undefined, context: ToolContext): Promise<Effect[]> => {
    const { board, home } = await boards.open(device, context);
    return [{ kind: 'device_read', device: board.id, path: '.', home }];
  };
  return [
    startTool(boards),
    defineTool({
      name: 'device_job_logs',
      description: "A board job's new output and its state. Without job, lists the board's jobs.",
      deferred: true,
      input: jobInput.partial(),
      effects: ({ device }, context) => looking(device, context),
      async run({ job, device }, context) {
        const open = await boards.open(device, context);
        return job === undefined ? listing(open, context.signal) : reader.read(open, job, context);
      },
    }),
    defineTool({
      name: 'device_job_wait',
      description: `Wait until a board job ends, or prints a line with the text \`until\`. timeout is in seconds (${COMMAND_SECONDS}).`,
      deferred: true,
      input: jobInput.extend({ until: z.string().min(1).optional(), timeout: timeoutSeconds }),
      effects: ({ device }, context) => looking(device, context),
      run: async ({ job, device, until, timeout: seconds = COMMAND_SECONDS }, context) =>
        reader.read(await boards.open(device, context), job, context, { seconds, until }),
    }),
    defineTool({
      name: 'device_job_stop',
      description: 'Stop a board job that this run started, and everything that the job started.',
      deferred: true,
      input: jobInput,
      effects: () => [],
      async run({ job, device }, context) {
        const open = await boards.open(device, context);
        if (!open.jobs.has(job)) {
          throw new Error(
            `This run did not start job ${job} on ${open.board.id}, so it is not yours to stop.`,
          );
        }
        await stopJob(open.board, job, { signal: context.signal });
        return reader.read(open, job, context);
      },
    }),
  ];
}
