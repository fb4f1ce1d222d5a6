// A command in the foreground: start it, feed it, follow it, and stop it if the caller gives up.
import { Jobs } from '../../shared/wire.ts';
import type { Board } from './board.ts';
import { redialling } from './job-redial.ts';
import { completeSpec, startJob, stopJob, watchJob } from './jobs.ts';
import type { JobEnd, JobSpec, WatchOptions } from './jobs.ts';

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
    // The first error is the one to report. If the board is out of reach, the job ends by its own time-out.
    await stopJob(board, start.id, { patienceMs: signal.aborted ? 5000 : 0 }).catch(() => {});
    throw error;
  } finally {
    if (options.input) over.abort();
  }
}
