// Estimates when frames really came. A line is timestamped as moss reads it, which is late if moss was paused.
import { FRAME, Mark, OWN_TIME } from '../../../../shared/parsers/format.ts';
import { firstIndex, type Interval, type Series, sumOf, type Timeline } from './series.ts';

/** Whatever paused moss also paused the terminal that it reads from, whose lines follow within this time. */
const SETTLING_MS = 10;
/** A pause up to this long is a "blink". If no frame is missing after it, the frames count as having kept their pace. */
const BLINK_MS = 120;
/** If blinks take more than this share of the time, moss has seen too little to excuse them. */
const MOST_BLINKING = 0.1;
/** A delay up to this long may go unrecorded. On a board that records pauses at all, such delays are common. */
const UNNOTICED_MS = 10;
/** How long before its arrival a workload's own clock may put a frame. */
const MOST_LEAD_MS = 20;
/** A clock that disagrees with the arrivals more often than this is not believed at all. */
const MOST_DISAGREEING = 0.05;

export const lengthOf = ({ startMs, endMs }: Interval): number => endMs - startMs;

/** The stretches in which moss was not listening, or with `Mark.blocked` those in which the workload had to wait. */
export function pausesOf(timeline: Timeline, mark: string = Mark.paused): Interval[] {
  const pauses: Interval[] = [];
  for (const { times, values } of timeline.of('board', mark)) {
    for (const [index, time] of times.entries()) {
      let startMs = time - (values[index] ?? 0);
      while (startMs <= (pauses.at(-1)?.endMs ?? -Infinity)) {
        startMs = Math.min(startMs, pauses.pop()?.startMs ?? startMs);
      }
      pauses.push({ startMs, endMs: time + SETTLING_MS });
    }
  }
  return pauses;
}

export function overlapping(pauses: Interval[], { startMs, endMs }: Interval): Interval[] {
  return pauses.filter((pause) => pause.endMs >= startMs && pause.startMs <= endMs);
}

/** The pauses that may hide a stall, and the blinks. */
export function sortPauses(timeline: Timeline, interval: Interval): Record<'long' | 'blinks', Interval[]> {
  const pauses = overlapping(pausesOf(timeline), interval);
  const blinks = pauses.filter((pause) => lengthOf(pause) <= BLINK_MS);
  const isTooOften =
    sumOf(blinks.map((blink) => lengthOf(blink) - SETTLING_MS)) > MOST_BLINKING * lengthOf(interval);
  return isTooOften
    ? { long: pauses, blinks: [] }
    : { long: pauses.filter((pause) => lengthOf(pause) > BLINK_MS), blinks };
}

function indexesIn(times: Float64Array, { startMs, endMs }: Interval): [from: number, to: number] {
  return [firstIndex(times, (time) => time > startMs), firstIndex(times, (time) => time > endMs)];
}

/** A line that was read during one of these pauses may have been printed as early as the pause's start. */
function earliestTimes(times: Float64Array, pauses: Interval[]): Float64Array {
  const earliest = times.slice();
  for (const pause of pauses) earliest.fill(pause.startMs, ...indexesIn(times, pause));
  return earliest;
}

/** Converts a time to a clock that stops during moss's pauses. */
export function listenedTime(pauses: Interval[]): (time: number) => number {
  const starts = pauses.map(({ startMs }) => startMs);
  let total = 0;
  const totals = pauses.map((pause) => (total += lengthOf(pause)));
  return (time) => {
    const last = firstIndex(starts, (start) => start > time) - 1;
    return Math.max(time, pauses[last]?.endMs ?? time) - (totals[last] ?? 0);
  };
}

/** The frames of each blink, spaced evenly between their neighbours as far as the blink allows. None is added. */
function spreadOver({ times, values }: Series, blinks: Interval[]): Float64Array {
  const spread = times.slice();
  for (const blink of blinks) {
    const [from, to] = indexesIn(times, blink);
    const [before, after] = [spread[from - 1], times[to]];
    if (before === undefined || after === undefined) continue;
    const frames = sumOf(values.subarray(from, to + 1)) || 1;
    for (let index = from, count = 0; index < to; index++) {
      count += values[index] ?? 0;
      const even = before + ((after - before) * count) / frames;
      spread[index] = Math.min(times[index] ?? 0, Math.max(blink.startMs, even));
    }
  }
  return spread;
}

/** The workload's own time for each frame where that agrees with the arrival, else NaN. None if its clock is not believed. */
function ownTimes(timeline: Timeline, frames: Series, blinks: Interval[]): Float64Array | undefined {
  const { source, name, times } = frames;
  const own = timeline.of(source, OWN_TIME).find((series) => series.name === name);
  if (!own || times.some((time, index) => own.times[index] !== time)) return undefined;
  const clockAt = (index: number): number => (own.values[index] ?? 0) * 1000;
  // No line arrives before it is printed, so the one with the least delay gives the offset between the two clocks.
  const offset = times.reduce((least, time, index) => Math.min(least, time - clockAt(index)), Infinity);
  const agreeing = earliestTimes(times, blinks);
  let disagreeing = 0;
  for (let index = 0; index < agreeing.length; index++) {
    const time = clockAt(index) + offset;
    const agrees = time >= (agreeing[index] ?? 0) - MOST_LEAD_MS;
    agreeing[index] = agrees ? time : NaN;
    if (!agrees) disagreeing++;
  }
  return disagreeing > MOST_DISAGREEING * times.length ? undefined : agreeing;
}

function correctedTimes(timeline: Timeline, frames: Series, interval: Interval): Float64Array {
  const { blinks } = sortPauses(timeline, interval);
  const own = ownTimes(timeline, frames, blinks);
  if (!own && blinks.length === 0) return frames.times;
  const times = spreadOver(frames, blinks);
  for (let index = 0, latest = -Infinity; index < times.length; index++) {
    const ownTime = own?.[index] ?? NaN;
    times[index] = latest = Math.max(latest, Number.isNaN(ownTime) ? (times[index] ?? 0) : ownTime);
  }
  return times;
}

/** Every criterion, figure and plot of a series asks for the same correction. */
const lastCorrections = new WeakMap<Series, { madeFor: string; times: Float64Array }>();

/** Counted frames, corrected for moss's short delays. In a long pause, a frame keeps its time of arrival. */
export function retimed(timeline: Timeline, frames: Series, interval: Interval): Series {
  if (frames.metric !== FRAME) return frames;
  const madeFor = `${timeline.size} ${interval.startMs} ${interval.endMs}`;
  let last = lastCorrections.get(frames);
  if (last?.madeFor !== madeFor)
    lastCorrections.set(frames, (last = { madeFor, times: correctedTimes(timeline, frames, interval) }));
  return { ...frames, times: last.times };
}

/** The slowest and the fastest timing that the frames can have had. */
type Extremes = Record<'slowest' | 'fastest', Series>;

function extremesOf(
  frames: Series,
  timed: Float64Array,
  pauses: Interval[],
  late: Float64Array,
  slackMs = 0,
): Extremes {
  const arrivals = frames.times;
  const early = earliestTimes(arrivals, pauses);
  for (let index = 0; index < early.length; index++)
    early[index] = Math.min(early[index] ?? 0, timed[index] ?? 0, (arrivals[index] ?? 0) - slackMs);
  return {
    slowest: { ...frames, openingTimes: early, times: late },
    fastest: { ...frames, openingTimes: late, times: early },
  };
}

/** The extremes when any pause may have shifted the frames. A FAIL must hold for these. */
export function possibleExtremes(timeline: Timeline, frames: Series, interval: Interval): Extremes {
  const pauses = pausesOf(timeline);
  const slackMs = overlapping(pauses, interval).length > 0 ? UNNOTICED_MS : 0;
  const { times } = retimed(timeline, frames, interval);
  return extremesOf(frames, times, pauses, frames.times, slackMs);
}

/** The extremes when only the long pauses may have shifted the frames. A PASS must hold for these. */
export function provenExtremes(timeline: Timeline, frames: Series, interval: Interval): Extremes {
  const { times } = retimed(timeline, frames, interval);
  return extremesOf(frames, times, sortPauses(timeline, interval).long, times);
}
