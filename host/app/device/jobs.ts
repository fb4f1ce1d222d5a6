// Looking at a board's jobs and load, and stopping jobs.
import { Agent } from '../../../shared/wire.ts';
import type { Job, JobEnd, JobEvent } from '../../device/jobs/events.ts';
import { findJob, listJobs, readJob, stopJob, watchJob } from '../../device/jobs/jobs.ts';
import { JobLog, type LogLine } from '../../device/jobs/log.ts';
import { redialling } from '../../device/jobs/redial.ts';
import type { Board } from '../../device/link/board.ts';
import { type DeviceContext, type Target, watchOptions, withBoard } from './board.ts';
import { confirmStopping } from './stop.ts';

const MONITOR_PATIENCE_MS = 10_000;

/** The running and recent jobs, oldest first. */
export function jobsOn(device: Target, context: DeviceContext): Promise<{ device: string; jobs: Job[] }> {
  return withBoard(device, context, async (board) => ({
    device: board.id,
    jobs: await listJobs(board, { signal: context.signal }),
  }));
}

export interface LogInput {
  device: Target;
  /** The job's id, the start of it, or `latest`. */
  job: string;
  /** Go on until the job ends. */
  follow?: boolean;
  /** Only this many of the lines so far. */
  tail?: number;
}

/** Hands over what a job has printed, and gives its end if it has one. */
export function readJobLog(
  { device, job, follow, tail }: LogInput,
  { onLines, ...context }: DeviceContext & { onLines: (lines: LogLine[]) => Promise<void> },
): Promise<JobEnd | undefined> {
  const log = new JobLog();
  let after = 0;
  let last: LogLine[] = [];
  async function keepLast(lines: LogLine[]): Promise<void> {
    last = [...last, ...lines].slice(Math.max(0, last.length + lines.length - (tail ?? 0)));
  }
  const feeding = (use: typeof onLines) => (events: JobEvent[]) => {
    after = events.at(-1)?.sequence ?? after;
    return use(events.flatMap((event) => log.add(event)));
  };
  return withBoard(device, context, async (board) => {
    const options = watchOptions(board, context);
    const { id } = await findJob(board, job, { signal: context.signal });
    const usePast = tail === undefined ? onLines : keepLast;
    let end = await readJob(board, id, { ...options, onEvents: feeding(usePast) });
    if (end || !follow) await usePast(log.end());
    await onLines(last);
    if (end || !follow) return end;
    end = await watchJob(board, id, { ...options, after, onEvents: feeding(onLines) });
    await onLines(log.end());
    return end;
  });
}

export interface Stopped {
  device: string;
  job: Job;
  /** It was over before it was asked to stop. */
  hadEnded: boolean;
}

/** `force` stops someone else's job without asking. */
export function stopOneJob(
  { device, job: name, force }: { device: Target; job: string; force?: boolean },
  context: DeviceContext,
): Promise<Stopped> {
  const { signal } = context;
  return withBoard(device, context, async (board) => {
    const job = await findJob(board, name, { signal });
    if (job.end) return { device: board.id, job, hadEnded: true };
    // Whoever names a service by its id has chosen it.
    if (job.startedBy || name === 'latest') await confirmStopping(board.id, [job], { ...context, force });
    return { device: board.id, job: await stopJob(board, job.id, { signal }), hadEnded: false };
  });
}

export type Readings = Record<string, number>;

/** Reads the board's sensors every `periodMs` for as long as `onReading` returns true, and redials a lost link. */
export function monitor(
  board: Board,
  periodMs: number,
  { signal, onReading }: DeviceContext & { onReading: (readings: Readings) => boolean | Promise<boolean> },
): Promise<void> {
  return redialling(
    async (reached) => {
      for await (const { values } of board.stream(Agent.Monitor, { periodMs }, { signal })) {
        reached();
        if (!(await onReading(values))) return;
      }
    },
    { signal, patienceMs: MONITOR_PATIENCE_MS },
  );
}
