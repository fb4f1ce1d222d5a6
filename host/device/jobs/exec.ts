// A command in the foreground: start it, feed it, follow it, and stop it if the caller gives up.
import { Jobs } from '../../../shared/wire.ts';
import type { Board, CallOptions } from '../link/board.ts';
import { redialling } from './redial.ts';
import { completeSpec, startJob, stopJob, watchJob } from './jobs.ts';
import type { JobEnd, JobSpec, WatchOptions } from './jobs.ts';
import { LinkError, SilentAgent } from '../link/transport.ts';

/** Well under gRPC's limit on a message. */
const FEED_BYTES = 2 ** 20;

export interface ExecOptions extends Omit<WatchOptions, 'after'> {
  /** The command's standard input. Default: empty. */
  input?: AsyncIterable<Buffer> | Iterable<Buffer>;
}

async function feed(board: Board, id: string, options: ExecOptions): Promise<void> {
  let offset = 0;
  const send = async (data: Buffer, isLast: boolean): Promise<boolean> => {
    const request = { id, offset, data, isLast };
    offset += data.length;
    const reply = await redialling(() => board.call(Jobs.Feed, request, options), {
      ...options,
      onLink: undefined,
    });
    return reply.isOpen;
  };
  for await (const chunk of options.input ?? []) {
    for (let at = 0; at < chunk.length; at += FEED_BYTES) {
      if (!(await send(chunk.subarray(at, at + FEED_BYTES), false))) return;
    }
  }
  await send(Buffer.alloc(0), true);
}

/** Starts a job and waits only until its command runs. Gives its end, if it never got that far. */
export async function detachJob(
  board: Board,
  spec: JobSpec,
  options: CallOptions = {},
): Promise<{ id: string; failure?: JobEnd }> {
  const start = completeSpec(board, { keepBackground: true, ...spec });
  for await (const { records, end } of board.stream(Jobs.Watch, { id: start.id, start }, options)) {
    if (records.some(({ started }) => started)) break;
    if (end) return { id: start.id, failure: end };
  }
  return { id: start.id };
}

/**
 * Runs a job to its end, in one round trip and with none of its output trimmed. As with ssh, what it puts in
 * the background runs on, unless `keepBackground` is false. Aborting stops the job, and then rejects.
 */
export async function execJob(board: Board, spec: JobSpec, options: ExecOptions = {}): Promise<JobEnd> {
  const start = completeSpec(board, { keepBackground: true, hasInput: options.input !== undefined, ...spec });
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, ...(options.signal ? [options.signal] : [])]);
  options.signal?.throwIfAborted();
  const watching = watchJob(board, start.id, { ...options, start, signal });
  if (options.input) {
    startJob(board, start, { signal })
      .then(() => feed(board, start.id, { ...options, signal }))
      .catch((error: unknown) => over.abort(error));
  }
  try {
    return await watching;
  } catch (error) {
    if (error instanceof SilentAgent) throw error;
    const patienceMs = signal.aborted ? 5000 : 0;
    const stopped = await stopJob(board, start.id, { patienceMs }).catch((cause: unknown) => cause);
    if (!(stopped instanceof LinkError)) throw error;
    throw new LinkError(`${stopped.message} Job ${start.id} may still be running on ${board.id}.`, {
      next: `When it is back: moss device jobs ${board.id}`,
      cause: error,
    });
  } finally {
    if (options.input) over.abort();
  }
}
