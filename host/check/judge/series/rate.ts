// Counted frames as a rate. The count is interpolated between reports: by whole frames, a true 30 FPS loop
// shows 29 in every window whose edge falls just short of a frame.
import { firstIndex, type Interval, rangeOf, type Series, sumOf } from './series.ts';

/** The running count of frames, as the corners of a line. Frames with one time make a step. */
export interface FrameCount {
  times: number[];
  counts: number[];
  /** The count by `openingTimes`, where the series has them. */
  opening?: FrameCount;
}

/** The count over an interval, from the last report before it to the last report inside it. */
export function countFrames(series: Series, interval: Interval): FrameCount {
  if (!series.openingTimes) return countBy(series, interval, 0);
  const opening = { ...series, times: series.openingTimes };
  // The two counts begin at different reports, so they are shifted to the same zero.
  const passed = (one: Series): number =>
    sumOf(one.values.slice(0, Math.max(0, rangeOf(one, interval)[0] - 1)));
  return {
    ...countBy(series, interval, passed(series)),
    opening: countBy(opening, interval, passed(opening)),
  };
}

function countBy(series: Series, interval: Interval, passed: number): FrameCount {
  const [from, to] = rangeOf(series, interval);
  const first = Math.max(0, from - 1);
  const count: FrameCount = { times: [], counts: [] };
  let total = passed;
  for (let index = first; index < to; index++) {
    const time = series.times[index] ?? 0;
    // A series that starts late gave nothing until then.
    if (index === 0 && time > interval.startMs) {
      count.times.push(time);
      count.counts.push(0);
    }
    total += series.values[index] ?? 0;
    count.times.push(time);
    count.counts.push(total);
  }
  return count;
}

/**
 * The interval ends between two reports, so the last frames are not reported yet. This assumes one more report
 * like those of the last window: on time if it is not yet due, and otherwise arriving now. A stall at the very
 * end then shows as it would anywhere else.
 */
export function withNextReport(count: FrameCount, endMs: number, windowMs: number): FrameCount {
  const { times, counts } = count;
  const last = times.length - 1;
  const [lastTime = endMs, lastCount = 0] = [times[last], counts[last]];
  if (last < 1 || lastTime >= endMs) return count;
  const first = Math.max(
    0,
    times.findLastIndex((time) => time <= lastTime - windowMs),
  );
  const gap = (lastTime - (times[first] ?? 0)) / (last - first);
  const frames = (lastCount - (counts[first] ?? 0)) / (last - first);
  return {
    ...count,
    times: [...times, Math.max(endMs, lastTime + gap)],
    counts: [...counts, lastCount + frames],
  };
}

/** Reads the count at times that never go back. `before` leaves out a step at that very time. */
function cursor({ times, counts }: FrameCount, side: 'before' | 'after'): (time: number) => number {
  let next = 0;
  return (time) => {
    for (; next < times.length; next++) {
      const corner = times[next] ?? 0;
      if (side === 'before' ? corner >= time : corner > time) break;
    }
    if (next === 0) return counts[0] ?? 0;
    const [fromTime, fromCount] = [times[next - 1] ?? 0, counts[next - 1] ?? 0];
    if (next === times.length) return fromCount;
    return (
      fromCount + (((counts[next] ?? 0) - fromCount) * (time - fromTime)) / ((times[next] ?? 0) - fromTime)
    );
  };
}

/** The count as if it had run at `rate` for one window before `startMs`. */
export function withLeadIn(count: FrameCount, startMs: number, windowMs: number, rate: number): FrameCount {
  const atStart = cursor(count, 'after')(startMs);
  const later = firstIndex(count.times, (time) => time > startMs);
  return {
    times: [startMs - windowMs, startMs, ...count.times.slice(later)],
    counts: [atStart - (rate * windowMs) / 1000, atStart, ...count.counts.slice(later)],
    opening: count.opening && withLeadIn(count.opening, startMs, windowMs, rate),
  };
}

/** Reads the rate between two times. From call to call neither may go back. */
export function rateReader(
  count: FrameCount,
  side: 'before' | 'after' = 'after',
): (fromMs: number, toMs: number) => number {
  const [start, end] = [cursor(count.opening ?? count, side), cursor(count, side)];
  return (fromMs, toMs) => ((end(toMs) - start(fromMs)) * 1000) / (toMs - fromMs);
}

/**
 * Visits every window that can be the slowest or the fastest. Between corners the rate changes linearly, so
 * those are the windows that start or end on a corner, just before and just after any step there.
 */
export function visitWindows(
  count: FrameCount,
  { startMs, endMs }: Interval,
  windowMs: number,
  visit: (rate: number, fromMs: number) => void,
): void {
  const sweep = ({ times }: FrameCount, edges: (corner: number) => [number, number]): void => {
    const [before, after] = [rateReader(count, 'before'), rateReader(count)];
    for (const corner of times) {
      const [fromMs, toMs] = edges(corner);
      if (fromMs < startMs || toMs > endMs) continue;
      if (fromMs > startMs) visit(before(fromMs, toMs), fromMs);
      visit(after(fromMs, toMs), fromMs);
    }
  };
  visit(rateReader(count)(startMs, startMs + windowMs), startMs);
  sweep(count.opening ?? count, (corner) => [corner, corner + windowMs]);
  sweep(count, (corner) => [corner - windowMs, corner]);
  const lastStart = Math.max(startMs, endMs - windowMs);
  visit(rateReader(count)(lastStart, endMs), lastStart);
}

const STEPS_PER_WINDOW = 10;
const MOST_WINDOWS = 500_000;

/** The rate in evenly spaced windows, each at the time of its end: what percentiles and plots are made of. */
export function slidingRates(
  count: FrameCount,
  { startMs, endMs }: Interval,
  windowMs: number,
): Pick<Series, 'times' | 'values'> {
  const room = Math.max(0, endMs - startMs - windowMs);
  const steps = Math.min(MOST_WINDOWS, Math.round((room / windowMs) * STEPS_PER_WINDOW));
  const rate = rateReader(count);
  const times = Array.from({ length: steps + 1 }, (_, step) => endMs - room * (1 - step / (steps || 1)));
  return { times, values: times.map((time) => rate(Math.max(startMs, time - windowMs), time)) };
}
