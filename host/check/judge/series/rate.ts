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

/** Reads the count at times that never go back. */
class Cursor {
  readonly #pieces: Corners[];
  #piece = 0;
  #index = -1;
  #fromTime = -Infinity;
  #fromCount = 0;
  /** Infinity past the last corner. */
  #toTime = -Infinity;
  #toCount = 0;

  constructor({ pieces }: FrameCount) {
    this.#pieces = pieces;
    this.#step();
  }

  /** Leaves out a step at that very time. Ask this before `at`. */
  before(time: number): number {
    while (this.#toTime < time) this.#step();
    return this.#between(time);
  }

  at(time: number): number {
    while (this.#toTime <= time && this.#toTime < Infinity) this.#step();
    return this.#between(time);
  }

  #between(time: number): number {
    if (this.#fromTime === -Infinity || this.#toTime === Infinity) return this.#toCount;
    const rise = this.#toCount - this.#fromCount;
    return this.#fromCount + (rise * (time - this.#fromTime)) / (this.#toTime - this.#fromTime);
  }

  #step(): void {
    this.#fromTime = this.#toTime;
    this.#fromCount = this.#toCount;
    let piece = this.#pieces[this.#piece];
    if (++this.#index === piece?.times.length) {
      piece = this.#pieces[++this.#piece];
      this.#index = 0;
    }
    this.#toTime = piece?.times[this.#index] ?? Infinity;
    if (piece)
      this.#toCount = (this.#index ? this.#toCount : piece.before) + (piece.values[this.#index] ?? 0);
  }
}

/** The count as if it had run at `rate` for one window before `startMs`. */
export function withLeadIn(count: FrameCount, startMs: number, windowMs: number, rate: number): FrameCount {
  const atStart = new Cursor(count).at(startMs);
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

/** Reads the rate between two times. From call to call neither may go back. */
export function rateReader(count: FrameCount): (fromMs: number, toMs: number) => number {
  const [start, end] = [new Cursor(count.opening ?? count), new Cursor(count)];
  return (fromMs, toMs) => ((end.at(toMs) - start.at(fromMs)) * 1000) / (toMs - fromMs);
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
  const sweep = ({ pieces }: FrameCount, backMs: number, aheadMs: number): void => {
    const [start, end] = [new Cursor(count.opening ?? count), new Cursor(count)];
    let lastMs = NaN;
    for (const { times } of pieces) {
      for (let index = 0; index < times.length; index++) {
        const fromMs = (times[index] ?? 0) - backMs;
        const toMs = (times[index] ?? 0) + aheadMs;
        if (fromMs < startMs || toMs > endMs || fromMs === lastMs) continue;
        lastMs = fromMs;
        const before = end.before(toMs) - start.before(fromMs);
        const after = end.at(toMs) - start.at(fromMs);
        if (fromMs > startMs && before !== after) visit((before * 1000) / (toMs - fromMs), fromMs);
        visit((after * 1000) / (toMs - fromMs), fromMs);
      }
    }
  };
  visit(rateReader(count)(startMs, startMs + windowMs), startMs);
  sweep(count.opening ?? count, 0, windowMs);
  sweep(count, windowMs, 0);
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
  const times = new Float64Array(steps + 1).map((_, step) => endMs - room * (1 - step / (steps || 1)));
  return { times, values: times.map((time) => rate(Math.max(startMs, time - windowMs), time)) };
}
