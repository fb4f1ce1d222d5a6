// A stall that comes back at a steady period, which points to a timer, a flush or a collector.
import { formatDuration } from '../../../shared/duration.ts';
import { FPS, FRAME } from '../../../shared/parsers/format.ts';
import { unitOf } from '../../../shared/parsers/metrics.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import { percentile } from './figure.ts';
import { lengthOf, overlapping, pausesOf } from './series/arrivals.ts';
import { type Interval, type Series, sliceOf, type Timeline } from './series/series.ts';

/** `size` is the silence or the latency in ms, or how far a printed rate fell. */
type Stall = Interval & { size: number };

const LEAST_STALLS = 3;
const SHORTEST_GAP_MS = 50;
const SHORTEST_SPIKE_MS = 10;
/** How many times its usual length a gap or a latency must be. */
const UNUSUAL = 2.5;
const DIP = 0.75;
/** How far the time between two stalls may lie from the period, as a share of it. */
const JITTER = 0.1;

const median = (values: ArrayLike<number>): number => percentile(values, 50);

function stallsIn({ metric, times, values }: Series): Stall[] {
  const sizes =
    metric === FRAME
      ? times.subarray(1).map((endMs, index) => endMs - (times[index] ?? 0))
      : values.subarray(1);
  const usual = median(sizes);
  const least = Math.max(usual * UNUSUAL, usual + (metric === FRAME ? SHORTEST_GAP_MS : SHORTEST_SPIKE_MS));
  const stalls: Stall[] = [];
  sizes.forEach((size, index) => {
    if (metric === FPS ? size < usual * DIP : size > least) {
      const [startMs = 0, endMs = 0] = [times[index], times[index + 1]];
      stalls.push({ startMs, endMs, size: metric === FPS ? usual - size : size });
    }
  });
  return stalls;
}

/** Slow frames in a row are one stall. */
function merged(stalls: Stall[]): Stall[] {
  const runs: Stall[] = [];
  for (const stall of stalls) {
    const last = runs.at(-1);
    if (last?.endMs === stall.startMs)
      Object.assign(last, { endMs: stall.endMs, size: Math.max(last.size, stall.size) });
    else runs.push({ ...stall });
  }
  return runs;
}

/** The period, if the stalls keep to one from the interval's start to its end. One in five may stray. */
function periodOf(stalls: Stall[], interval: Interval): number | undefined {
  const starts = stalls.map(({ startMs }) => startMs);
  const spacings = starts.slice(1).map((startMs, index) => startMs - (starts[index] ?? 0));
  const periodMs = median(spacings);
  const steady = spacings.filter((spacing) => Math.abs(spacing - periodMs) <= periodMs * JITTER);
  const expected = Math.max(LEAST_STALLS - 1, spacings.length * 0.8, lengthOf(interval) / periodMs - 3);
  return steady.length >= expected ? periodMs : undefined;
}

const roughly = (value: number): number => Number(value.toPrecision(2));

/** Only if one of the stalls lies where the criterion did worst: otherwise they are not why it failed. */
export function recurringStall(
  timeline: Timeline,
  series: Series,
  worst: Interval,
  interval: Interval,
): string[] {
  const { metric, name } = series;
  if (metric !== FRAME && metric !== FPS && unitOf(metric) !== 'ms') return [];
  const found = merged(stallsIn(sliceOf(series, interval)));
  // Small hiccups between the real stalls would hide their period.
  const large = found.map(({ size }) => size).sort((a, b) => b - a)[LEAST_STALLS - 1] ?? Infinity;
  const pauses = metric === FRAME ? pausesOf(timeline) : [];
  // Frames that came while moss was not listening only seem to have stalled.
  const isHeard = (stall: Stall): boolean =>
    overlapping(pauses, stall).every((pause) => lengthOf(pause) < lengthOf(stall) / 2);
  const stalls = found.filter(({ size }) => size >= large / 2).filter(isHeard);
  const periodMs = periodOf(stalls, interval);
  if (periodMs === undefined || overlapping(stalls, worst).length === 0) return [];
  const size = roughly(median(stalls.map((stall) => stall.size)));
  const of = name === '' ? '' : `[${name}]`;
  const what =
    metric === FRAME
      ? `no frame${of} came for about ${formatDuration(size)}`
      : `${metric}${of} ${metric === FPS ? 'fell by' : 'rose to'} about ${formatFigure(size, unitOf(metric))}`;
  return [`A stall recurs every ${formatDuration(roughly(periodMs))}: ${stalls.length} times, ${what}.`];
}
