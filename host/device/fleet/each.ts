import { setMaxListeners } from 'node:events';

export const DEFAULT_CONCURRENCY = 16;

export interface EachOptions {
  concurrency?: number;
  /** Once it aborts no further work starts, and the call rejects when the running work has ended. */
  signal?: AbortSignal;
}

export type DeviceResult<Data> = { id: string } & ({ ok: true; data: Data } | { ok: false; error: unknown });

/** Works on a bounded number of devices at once. A failure is that device's result, in the order asked. */
export async function mapDevices<Data>(
  ids: readonly string[],
  work: (id: string) => Promise<Data>,
  { concurrency = DEFAULT_CONCURRENCY, signal }: EachOptions = {},
): Promise<DeviceResult<Data>[]> {
  // Each device's work listens to it, and Node takes more than ten listeners for a leak.
  if (signal) setMaxListeners(0, signal);
  const results: DeviceResult<Data>[] = [];
  const queue = ids.entries();
  async function serveQueue(): Promise<void> {
    for (const [index, id] of queue) {
      if (signal?.aborted) return;
      try {
        results[index] = { id, ok: true, data: await work(id) };
      } catch (error) {
        results[index] = { id, ok: false, error };
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, ids.length) }, serveQueue));
  signal?.throwIfAborted();
  return results;
}
