// Work under way, as a program sees it: a promise of its result that can also be iterated for its events.
import type { Context } from '../app/context.ts';
import type { Entry, Listener, LiveEvent } from '../ledger/events.ts';

/** An entry of the run's log, which has `at`, or a live event, which is never stored. */
export type MossEvent = (Entry | LiveEvent) & { runId: string };

/** Await it for the result, iterate it for the events, or both. Leaving the loop does not stop the work. */
export type Running<Result> = Promise<Result> & AsyncIterable<MossEvent>;

export interface RunOptions {
  /** Stops the work. The record is then `interrupted`, and can be resumed. */
  signal?: AbortSignal;
  /** Called for each event as it happens. If it throws, the work stops and rejects with that error. */
  onEvent?: (event: MossEvent) => void;
}

/** @internal */
export function running<Result>(
  options: (RunOptions & { prompt?: Context['prompt']; onWarning?: Context['warn'] }) | undefined,
  work: (context: Context) => Promise<Result>,
): Running<Result> {
  const failed = new AbortController();
  /** A late reader gets these first. Live events are dropped while nobody reads, since a check may last for days. */
  const stored: MossEvent[] = [];
  const readers = new Set<{ queue: MossEvent[]; wake?: () => void }>();
  let hasEnded = false;

  const listener: Listener = (original, runId) => {
    // A copy: the originals are what the verdict is folded from.
    const event = { ...structuredClone(original), runId };
    if ('at' in event) stored.push(event);
    for (const reader of readers) {
      reader.queue.push(event);
      reader.wake?.();
    }
    try {
      if (!failed.signal.aborted) options?.onEvent?.(event);
    } catch (error) {
      failed.abort(error);
    }
  };

  async function settle(): Promise<Result> {
    try {
      // The caller gets to start its loop before the first event.
      await Promise.resolve();
      const given = options?.signal;
      given?.throwIfAborted();
      const result = await work({
        signal: AbortSignal.any([failed.signal, ...(given ? [given] : [])]),
        listener,
        prompt: options?.prompt,
        warn: options?.onWarning,
      });
      failed.signal.throwIfAborted();
      return result;
    } finally {
      hasEnded = true;
      for (const reader of readers) reader.wake?.();
    }
  }
  const result = settle();

  async function* events(): AsyncGenerator<MossEvent> {
    // The loop reports a failure, so it must not also end the program as an unhandled rejection.
    result.catch(() => {});
    const reader: { queue: MossEvent[]; wake?: () => void } = { queue: [...stored] };
    readers.add(reader);
    try {
      while (reader.queue.length > 0 || !hasEnded) {
        if (reader.queue.length === 0) await new Promise<void>((resolve) => (reader.wake = resolve));
        yield* reader.queue.splice(0);
      }
      await result;
    } finally {
      readers.delete(reader);
    }
  }
  return Object.assign(result, { [Symbol.asyncIterator]: events });
}
