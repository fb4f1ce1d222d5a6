// A job's records, as the rest of the host sees them.
import type { Job__Output } from '../../../shared/generated/moss/board/v1/Job.ts';
import type { JobEnd__Output } from '../../../shared/generated/moss/board/v1/JobEnd.ts';
import type { Record__Output } from '../../../shared/generated/moss/board/v1/Record.ts';
import type { Samples__Output } from '../../../shared/generated/moss/board/v1/Samples.ts';
import type { Sample } from '../../../shared/sample.ts';

export type { JobSpec } from '../../../shared/generated/moss/board/v1/JobSpec.ts';
export type Job = Job__Output;
export type JobEnd = JobEnd__Output;

export type Origin = 'workload' | 'probe' | 'build' | 'before' | 'ready' | 'after';

type Body =
  | { type: 'output'; origin: Origin; name?: string; isStderr: boolean; data: Buffer }
  | { type: 'samples'; samples: Sample[] }
  | { type: 'started'; pid: number; governor: string }
  | { type: 'interval'; startMs: number; endMs: number | undefined }
  | { type: 'trimmed'; bytes: number }
  | { type: 'probe_exited'; exitCode: number; name: string }
  | { type: 'captured'; name: string; size: number; sha256: string }
  | { type: 'profiled'; name: string; size: number; sha256: string }
  | { type: 'note'; text: string };

/** proto/jobs.proto says what each means. Store `sequence` with an event, to go on from it later. */
export type JobEvent = Body & { sequence: number; timeMs: number };

const LOWER_CASE = {
  WORKLOAD: 'workload',
  PROBE: 'probe',
  BOARD: 'board',
  BUILD: 'build',
  BEFORE: 'before',
  READY: 'ready',
  AFTER: 'after',
  RESULTS: 'results',
} as const;

/** In order of time. Across records only each series is, since a parser may date a sample back. */
function samplesIn({ columns }: Samples__Output): Sample[] {
  return columns
    .flatMap(({ source, metric, series, timesMs, values }) =>
      timesMs.map((timeMs, index) => ({
        timeMs,
        source: LOWER_CASE[source],
        metric,
        series,
        value: values[index] ?? NaN,
      })),
    )
    .toSorted((a, b) => a.timeMs - b.timeMs);
}

function bodyOf(record: Record__Output): Body {
  const { samples, started, interval, trimmed, probeExited, captured, profiled, note = '' } = record;
  if (samples) return { type: 'samples', samples: samplesIn(samples) };
  if (started) return { type: 'started', ...started };
  if (interval) return { type: 'interval', startMs: interval.startMs, endMs: interval.endMs };
  if (trimmed) return { type: 'trimmed', ...trimmed };
  if (probeExited) return { type: 'probe_exited', ...probeExited };
  if (captured) return { type: 'captured', ...captured };
  if (profiled) return { type: 'profiled', ...profiled };
  return { type: 'note', text: note };
}

/** Output that came in pieces gives an event for each, all with the record's number. */
export function eventsOf(record: Record__Output): JobEvent[] {
  const { output, sequence, timeMs } = record;
  if (!output) return [{ ...bodyOf(record), sequence, timeMs }];
  const { origin, name, isStderr, data, pieceEnds, pieceTimesMs } = output;
  return (pieceEnds.length > 0 ? pieceEnds : [data.length]).map((end, index) => ({
    type: 'output',
    origin: LOWER_CASE[origin],
    ...(name && { name }),
    isStderr,
    data: data.subarray(pieceEnds[index - 1] ?? 0, end),
    sequence,
    timeMs: pieceTimesMs[index] ?? timeMs,
  }));
}
