// One measurement at a time on a board. The lock is taken before the check's folder is touched and passes to
// the job, so a second check can change nothing under the first.
import { Jobs } from '../../../shared/wire.ts';
import type { Board } from '../link/board.ts';
import { thisVisitor } from './person.ts';
import { redialling, type RedialOptions } from './redial.ts';
import { completeSpec, type Job, type JobSpec, listJobs, maskLabel, stopJob } from './jobs.ts';
import { LinkError } from '../link/transport.ts';

export interface MeasurementStart extends RedialOptions {
  /** If the board already has a job with this id, that one is returned and nothing else is done. */
  id: string;
  /** The id was made just now, so the board need not be asked for it before the first try. */
  isNew?: boolean;
  /** Who is measuring, for those who have to wait. It is also the job's label. */
  holder: string;
  onWaiting?: (holder: string) => void;
  /** Gets what was done to this person's reservation. */
  onNote?: (text: string) => void;
  /**
   * Runs under the lock: sync the folder here, and return the job, with its `measurement`. If the link drops
   * the lock goes with it: `signal` aborts, and this is called again once the lock is back.
   */
  prepare: (signal: AbortSignal) => Promise<JobSpec>;
}

async function reserveAndStart(board: Board, start: MeasurementStart, reached: () => void): Promise<Job> {
  const { id, holder } = start;
  const held = new AbortController();
  const signal = AbortSignal.any([held.signal, ...(start.signal ? [start.signal] : [])]);
  const replies = board.stream(Jobs.Reserve, { holder, by: thisVisitor() }, { signal });
  const lost = new LinkError(`The link to ${board.id} was lost while it was being prepared.`);
  try {
    let reply = await replies.next();
    for (; reply.value && reply.value.state !== 'reservation'; reply = await replies.next()) {
      reached();
      if (reply.value.note) start.onNote?.(reply.value.note);
      else start.onWaiting?.(maskLabel(reply.value.waitingFor ?? ''));
    }
    if (reply.done) throw lost;
    const { reservation } = reply.value;
    const onLoss = (): void => held.abort(lost);
    replies.next().then(onLoss, onLoss);
    const spec = await start.prepare(signal);
    const measurement = { ...spec.measurement, reservation };
    const request = completeSpec(board, { label: holder, ...spec, id, measurement });
    // Not cancelled: whether the job started has to be known, or an interrupt could leave it running.
    signal.throwIfAborted();
    return await board.call(Jobs.Start, request);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    held.abort();
  }
}

/**
 * Waits for the board's measurement lock, prepares, and starts the job. Follow it with `watchJob`. If this
 * rejects because of the signal, no job is left running.
 */
export async function startMeasurement(board: Board, start: MeasurementStart): Promise<Job> {
  let mayExist = !start.isNew;
  const job = await redialling(async (reached) => {
    const existing = mayExist ? (await listJobs(board, start)).find(({ id }) => id === start.id) : undefined;
    mayExist = true;
    return existing ?? reserveAndStart(board, start, reached);
  }, start);
  if (start.signal?.aborted) await stopJob(board, job.id);
  start.signal?.throwIfAborted();
  return job;
}
