// Counted frames as a rate. The count is interpolated between reports: by whole frames, a true 30 FPS loop
// shows 29 in every window whose edge falls just short of a frame.
import { firstIndex, type Interval, rangeOf, type Series, sumOf } from './series.ts';

/** Corners in a row. Each raises the count by its value, from `before`. */
interface Corners extends Pick<Series, 'times' | 'values'> {
  before: number;
}

/** The running count of frames, as the corners of a line. Frames with one time make a step. */
export interface FrameCount {
  /** In order. The series' own corners are not copied, since there may be millions. */
  pieces: Corners[];
  /** The count by `openingTimes`, where the series has them. */
  opening?: FrameCount;
}

const corner = (time: number, count: number): Corners => ({
  times: Float64Array.of(time),
  values: Float64Array.of(0),
  before: count,
});

/** The count at one corner. The additions are a cursor's, in its order, so that both give the same bits. */
function countAt({ values, before }: Corners, index: number): number {
  let count = before;
  for (let at = 0; at <= index; at++) count += values[at] ?? 0;
  return count;
}

/** The count over an interval, from the last report before it to the last report inside it. */
export function countFrames(series: Series, interval: Interval): FrameCount {
  if (!series.openingTimes) return countBy(series, interval, 0);
  const opening = { ...series, times: series.openingTimes };
  // The two counts begin at different reports, so they are shifted to the same zero.
  const passed = (one: Series): number =>
    sumOf(one.values.subarray(0, Math.max(0, rangeOf(one, interval)[0] - 1)));
  return {
    ...countBy(series, interval, passed(series)),
    opening: countBy(opening, interval, passed(opening)),
  };
}

function countBy(series: Series, interval: Interval, before: number): FrameCount {
  const [from, to] = rangeOf(series, interval);
  const first = Math.max(0, from - 1);
  const own = { times: series.times.subarray(first, to), values: series.values.subarray(first, to), before };
  const [firstMs] = own.times;
  if (firstMs === undefined) return { pieces: [] };
  // A series that starts late gave nothing until then.
  return { pieces: first === 0 && firstMs > interval.startMs ? [corner(firstMs, 0), own] : [own] };
}

/**
 * The interval ends between two reports, so the last frames are not reported yet. This assumes one more report
 * like those of the last window: on time if it is not yet due, and otherwise arriving now. A stall at the very
 * end then shows as it would anywhere else. `count` is as `countFrames` gave it.
 */
export function withNextReport(count: FrameCount, endMs: number, windowMs: number): FrameCount {
  const [head, own] = [count.pieces[0], count.pieces.at(-1)];
  if (!head || !own) return count;
  const last = own.times.length - 1;
  const lastTime = own.times[last] ?? endMs;
  // -1 stands for the corner that a late series begins with.
  const first = Math.max(
    head === own ? 0 : -1,
    firstIndex(own.times, (time) => time > lastTime - windowMs) - 1,
  );
  if (first === last || lastTime >= endMs) return count;
  const lastCount = countAt(own, last);
  const gap = (lastTime - (own.times[Math.max(0, first)] ?? 0)) / (last - first);
  const frames = (lastCount - (first < 0 ? 0 : countAt(own, first))) / (last - first);
  return { ...count, pieces: [...count.pieces, corner(Math.max(endMs, lastTime + gap), lastCount + frames)] };
}

const BEYOND = corner(Infinity, 0);

/** Reads the count at times that never go back: many at once, since a call costs more than a reading. */
class Cursor {
  readonly #pieces: Corners[];
  #piece = 0;
  #index = -1;
  /** The time and count of the corners on either side of the last reading. After the last corner comes Infinity. */
  readonly #line = Float64Array.of(-Infinity, 0, -Infinity, 0);

  constructor({ pieces }: FrameCount) {
    this.#pieces = pieces;
  }

  /** `before` leaves out a step at that very time, and `after` takes it in. */
  read(wanted: Float64Array, after: Float64Array, before = after): void {
    // Only numbers that come from typed arrays, and never from an object, stay in V8's registers.
    let fromTime = this.#line[0] ?? 0;
    let fromCount = this.#line[1] ?? 0;
    let toTime = this.#line[2] ?? 0;
    let toCount = this.#line[3] ?? 0;
    let index = this.#index;
    let { times, values } = this.#pieces[this.#piece] ?? BEYOND;
    for (let at = 0; at < wanted.length; at++) {
      const time = wanted[at] ?? 0;
      for (let isReached = false; ;) {
        if (!(toTime < time)) {
          const count =
            fromTime === -Infinity || toTime === Infinity
              ? toCount
              : fromCount + ((toCount - fromCount) * (time - fromTime)) / (toTime - fromTime);
          if (!isReached) before[at] = count;
          isReached = true;
          after[at] = count;
          if (toTime !== time || toTime === Infinity) break;
        }
        fromTime = toTime;
        fromCount = toCount;
        if (++index === times.length) {
          ({ times, values } = this.#pieces[++this.#piece] ?? BEYOND);
          index = 0;
        }
        if (index === 0) toCount = +(this.#pieces[this.#piece]?.before ?? toCount);
        toTime = times[index] ?? 0;
        toCount += values[index] ?? 0;
      }
    }
    this.#line.set([fromTime, fromCount, toTime, toCount]);
    this.#index = index;
  }
}

function countsAt(count: FrameCount, times: Float64Array): Float64Array {
  const counts = new Float64Array(times.length);
  new Cursor(count).read(times, counts);
  return counts;
}

/** The count as if it had run at `rate` for one window before `startMs`. */
export function withLeadIn(count: FrameCount, startMs: number, windowMs: number, rate: number): FrameCount {
  const [atStart = 0] = countsAt(count, Float64Array.of(startMs));
  const later = count.pieces.flatMap((piece): Corners[] => {
    const from = firstIndex(piece.times, (time) => time > startMs);
    const [times, values] = [piece.times.subarray(from), piece.values.subarray(from)];
    return times.length > 0 ? [{ times, values, before: countAt(piece, from - 1) }] : [];
  });
  return {
    pieces: [
      corner(startMs - windowMs, atStart - (rate * windowMs) / 1000),
      corner(startMs, atStart),
      ...later,
    ],
    opening: count.opening && withLeadIn(count.opening, startMs, windowMs, rate),
  };
}

/** The rate from each start to its end. Neither may go back. */
function ratesBetween(count: FrameCount, starts: Float64Array, ends: Float64Array): Float64Array {
  const [opened, rates] = [countsAt(count.opening ?? count, starts), countsAt(count, ends)];
  for (let at = 0; at < rates.length; at++)
    rates[at] = (((rates[at] ?? 0) - (opened[at] ?? 0)) * 1000) / ((ends[at] ?? 0) - (starts[at] ?? 0));
  return rates;
}

export function rateBetween(count: FrameCount, fromMs: number, toMs: number): number {
  return ratesBetween(count, Float64Array.of(fromMs), Float64Array.of(toMs))[0] ?? NaN;
}

/** Some windows: the rate of each, and its start. Both are valid only during the call. */
type Visitor = (rates: Float64Array, starts: Float64Array) => void;

const BATCH = 1024;
const column = (length = BATCH): Float64Array => new Float64Array(length);
/** Shared by all sweeps, which a live check makes several times a second. A step makes two windows of one. */
const batch = {
  starts: column(),
  ends: column(),
  beforeStart: column(),
  afterStart: column(),
  beforeEnd: column(),
  afterEnd: column(),
  rates: column(2 * BATCH),
  rateStarts: column(2 * BATCH),
};

/** The windows that reach `backMs` and `aheadMs` from each corner of `corners`. */
function sweep(
  count: FrameCount,
  { startMs, endMs }: Interval,
  [corners, backMs, aheadMs]: [FrameCount, number, number],
  visit: Visitor,
): void {
  const [start, end] = [new Cursor(count.opening ?? count), new Cursor(count)];
  const { starts, ends, beforeStart, afterStart, beforeEnd, afterEnd, rates, rateStarts } = batch;
  function visitBatch(size: number): void {
    start.read(starts.subarray(0, size), afterStart, beforeStart);
    end.read(ends.subarray(0, size), afterEnd, beforeEnd);
    let found = 0;
    for (let at = 0; at < size; at++) {
      const fromMs = starts[at] ?? 0;
      const lengthMs = (ends[at] ?? 0) - fromMs;
      const before = (beforeEnd[at] ?? 0) - (beforeStart[at] ?? 0);
      const after = (afterEnd[at] ?? 0) - (afterStart[at] ?? 0);
      if (fromMs > startMs && before !== after) {
        rates[found] = (before * 1000) / lengthMs;
        rateStarts[found++] = fromMs;
      }
      rates[found] = (after * 1000) / lengthMs;
      rateStarts[found++] = fromMs;
    }
    visit(rates.subarray(0, found), rateStarts);
  }
  let [size, lastMs] = [0, NaN];
  for (const { times } of corners.pieces) {
    for (let index = 0; index < times.length; index++) {
      const fromMs = (times[index] ?? 0) - backMs;
      const toMs = (times[index] ?? 0) + aheadMs;
      if (fromMs < startMs || toMs > endMs || fromMs === lastMs) continue;
      starts[size] = lastMs = fromMs;
      ends[size] = toMs;
      if (++size < BATCH) continue;
      visitBatch(size);
      size = 0;
    }
  }
  visitBatch(size);
}

/**
 * Visits every window that can be the slowest or the fastest. Between corners the rate changes linearly, so
 * those are the windows that start or end on a corner, just before and just after any step there.
 */
export function visitWindows(count: FrameCount, interval: Interval, windowMs: number, visit: Visitor): void {
  const { startMs, endMs } = interval;
  const visitOne = (fromMs: number, toMs: number): void =>
    visit(Float64Array.of(rateBetween(count, fromMs, toMs)), Float64Array.of(fromMs));
  visitOne(startMs, startMs + windowMs);
  sweep(count, interval, [count.opening ?? count, 0, windowMs], visit);
  sweep(count, interval, [count, windowMs, 0], visit);
  visitOne(Math.max(startMs, endMs - windowMs), endMs);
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
  const times = new Float64Array(steps + 1).map((_, step) => endMs - room * (1 - step / (steps || 1)));
  const starts = times.map((time) => Math.max(startMs, time - windowMs));
  return { times, values: ratesBetween(count, starts, times) };
}
