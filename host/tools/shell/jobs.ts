// Commands that run on the host while the model goes on. They end with the conversation at the latest.
import { setTimeout } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf } from '../../../shared/error.ts';
import { LastLines } from '../../../shared/last-lines.ts';
import {
  defineTool,
  type BackgroundJob,
  type Tool,
  type ToolContext,
  type ToolResult,
} from '../../conversation/tool.ts';
import { describeEnd, execEffect, timeoutSeconds, withNotes, type ShellSession } from './session.ts';
import { BoundedOutput } from '../../workspace/shell/output.ts';

const MOST_RUNNING = 16;
const POLL_MS = 50;

class Job implements BackgroundJob {
  readonly id: string;
  readonly command: string;
  readonly startedAt = Date.now();
  /** Undefined while it runs. */
  end: { text: string; isError: boolean } | undefined;
  #unread = new BoundedOutput();
  readonly #printed = new LastLines();
  /** Those of the calls that wait for it. */
  readonly #watchers = new Set<(text: string) => void>();
  readonly #stop = new AbortController();
  readonly #done: Promise<void>;

  constructor(id: string, command: string, session: ShellSession, context: ToolContext) {
    this.id = id;
    this.command = command;
    this.#done = session
      .start(command, context, { signal: this.#stop.signal, onOutput: (text) => this.#hear(text) })
      .then(
        (result) =>
          void (this.end = { text: describeEnd(result), isError: !result.aborted && result.exitCode !== 0 }),
        (error: unknown) => void (this.end = { text: messageOf(error), isError: true }),
      );
  }

  get state(): string {
    return `${this.id}: ${this.end?.text ?? 'running'}`;
  }

  async wait(
    until: string | undefined,
    seconds: number,
    { signal, onOutput = () => {} }: ToolContext,
  ): Promise<void> {
    const deadline = performance.now() + seconds * 1000;
    const isSeen = (): boolean => until !== undefined && this.#unread.text.includes(until);
    onOutput(this.#unread.text);
    this.#watchers.add(onOutput);
    try {
      while (!this.end && !isSeen() && performance.now() < deadline)
        await setTimeout(POLL_MS, undefined, { signal });
    } finally {
      this.#watchers.delete(onOutput);
    }
  }

  async lastLines(most: number): Promise<string[]> {
    return this.#printed.take(most);
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return this.#done;
  }

  /** Hands over what it printed since the last report. */
  report(): ToolResult {
    const { text } = this.#unread;
    this.#unread = new BoundedOutput();
    return { text: withNotes(text, this.state), summary: this.state, isError: this.end?.isError ?? false };
  }

  #hear(text: string): void {
    this.#unread.add(text);
    this.#printed.add(text);
    for (const watcher of this.#watchers) watcher(text);
  }
}

export function jobTools(session: ShellSession): Tool[] {
  const jobs = new Map<string, Job>();
  const listing = (): string =>
    [...jobs.values()].map((job) => `${job.state} (${job.command})`).join('\n') || 'There are no jobs.';
  const find = (id: string): Job => {
    const job = jobs.get(id);
    if (!job) throw new Error(`There is no job "${id}". Jobs end when moss does.\n${listing()}`);
    return job;
  };
  return [
    defineTool({
      name: 'job_start',
      description:
        'Start a shell command in the background, such as a server or a long build. It stops when this run ends.',
      deferred: true,
      input: z.object({ command: z.string().min(1) }),
      effects: async ({ command }, context) => [await execEffect(command, context)],
      async run({ command }, context) {
        if ([...jobs.values()].filter((job) => !job.end).length >= MOST_RUNNING) {
          throw new Error(`${MOST_RUNNING} jobs are running already. Stop one with job_stop.`);
        }
        const job = new Job(`job-${jobs.size + 1}`, command, session, context);
        jobs.set(job.id, job);
        context.onJob?.(job);
        return { text: `Started ${job.id}. Use job_logs, job_wait and job_stop.`, summary: job.state };
      },
    }),
    defineTool({
      name: 'job_logs',
      description: "A background job's new output and its state. Without job, lists the jobs.",
      deferred: true,
      input: z.object({ job: z.string().optional() }),
      effects: () => [],
      run: async ({ job }) => (job === undefined ? { text: listing() } : find(job).report()),
    }),
    defineTool({
      name: 'job_wait',
      description:
        'Wait until a background job ends, or its new output contains the text `until`. timeout is in seconds (120).',
      deferred: true,
      input: z.object({ job: z.string(), until: z.string().min(1).optional(), timeout: timeoutSeconds }),
      effects: () => [],
      async run({ job, until, timeout = 120 }, context) {
        await find(job).wait(until, timeout, context);
        return find(job).report();
      },
    }),
    defineTool({
      name: 'job_stop',
      description: 'Stop a background job and everything that it started.',
      deferred: true,
      input: z.object({ job: z.string() }),
      effects: () => [],
      async run({ job }) {
        await find(job).stop();
        return find(job).report();
      },
    }),
  ];
}
