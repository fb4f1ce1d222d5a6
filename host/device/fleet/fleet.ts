// One question to many boards. A board that does not answer costs its own time-out and nothing more.
import { formatDuration } from '../../../shared/duration.ts';
import { openDevice, type OpenOptions } from '../link/open.ts';
import { LinkError } from '../link/transport.ts';
import { mapDevices, type DeviceResult, type EachOptions } from './each.ts';
import { probe, type ProbeName, type ProbeOptions, type Reports } from './probes.ts';

export const FLEET_TIMEOUT_MS = 15_000;

export interface PatienceOptions extends OpenOptions {
  /** How long one board may go without progress. Installing the agent is progress, as is a question. */
  timeoutMs?: number;
}

/** Runs `work` with a signal that aborts once the board has kept it waiting for too long. */
export async function patiently<Value>(
  id: string,
  { timeoutMs = FLEET_TIMEOUT_MS, signal, prompt, onProgress, ...rest }: PatienceOptions,
  work: (options: OpenOptions & { signal: AbortSignal }) => Promise<Value>,
): Promise<Value> {
  const late = new AbortController();
  let questions = 0;
  const timer = setTimeout(() => {
    if (questions > 0) return;
    const message = `${id} did not answer within ${formatDuration(timeoutMs)}.`;
    late.abort(new LinkError(message, { next: `moss device test ${id}` }));
  }, timeoutMs);
  const paused =
    <Answer>(ask: (question: string, signal: AbortSignal) => Promise<Answer>): typeof ask =>
    (question, asking) => {
      questions++;
      return ask(question, asking).finally(() => {
        questions--;
        timer.refresh();
      });
    };
  try {
    return await work({
      ...rest,
      signal: AbortSignal.any([late.signal, ...(signal ? [signal] : [])]),
      prompt: prompt && {
        line: paused(prompt.line.bind(prompt)),
        secret: paused(prompt.secret.bind(prompt)),
        confirm: paused(prompt.confirm.bind(prompt)),
      },
      onProgress(progress) {
        if (progress.kind === 'transfer') timer.refresh();
        onProgress?.(progress);
      },
    });
  } finally {
    clearTimeout(timer);
  }
}

export interface FleetOptions extends PatienceOptions, EachOptions, ProbeOptions {
  /** Called as each board is done with, whatever came of it. */
  onDone?: (id: string) => void;
}

export function probeFleet<Name extends ProbeName>(
  ids: readonly string[],
  name: Name,
  options: FleetOptions = {},
): Promise<DeviceResult<Reports[Name]>[]> {
  const ask = (id: string): Promise<Reports[Name]> =>
    patiently(id, options, async (bounded) => {
      const board = await openDevice(id, bounded);
      return probe(board, name, { ...options, signal: bounded.signal }).finally(() => board.close());
    });
  return mapDevices(ids, (id) => ask(id).finally(() => options.onDone?.(id)), options);
}
