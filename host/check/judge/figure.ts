// The one number that a criterion takes from one series.
import { formatDuration } from '../../../shared/duration.ts';
import { FPS, FRAME } from '../../../shared/parsers/format.ts';
import { plural } from '../../../shared/text.ts';
import type { Supply } from '../definition/criteria.ts';
import { type Criterion, shortfallOf, type Stat, tidy } from '../definition/criterion.ts';
import { scatterOf } from './scatter.ts';
import { valueOfRank } from './series/rank.ts';
import {
  countFrames,
  type FrameCount,
  rateBetween,
  slidingRates,
  visitWindows,
  withLeadIn,
  withNextReport,
} from './series/rate.ts';
import { type Interval, rangeOf, type Series, sliceOf, sumOf } from './series/series.ts';

export interface Figure {
  value: number;
  /** What the value is, and what it was taken over: `the p99 of 1800 samples`. */
  basis: string;
  /** The window or sample that did worst, whether or not it gave the value. */
  worst: Interval;
}

/** Why a series gives no figure. */
export interface NoFigure {
  problem: string;
}

export interface CriterionScope {
  criterion: Criterion;
  supply: Supply;
  interval: Interval;
  windowMs: number;
  isTimed: boolean;
  /** The program runs to its end, and no start-up is set apart. */
  isWholeRun: boolean;
  /** If set, windows may begin before the interval, where frames are taken to have come at this rate. */
  leadInRate?: number;
  hasWarmup: boolean;
  /** Set only to verify a PASS that the first rules gave. */
  isFirstRules: boolean;
}

/** Sliding windows begin a tenth of a window apart. */
const WINDOWS_OVERLAPPING = 10;

export const PERCENTILES: Partial<Record<Stat, number>> = {
  p50: 50,
  p90: 90,
  p95: 95,
  p99: 99,
  'p99.9': 99.9,
};

/** Nearest rank: always a value that occurred, never one between two. */
export function percentile(values: ArrayLike<number>, percent: number): number {
  return valueOfRank(values, Math.ceil(tidy((values.length * percent) / 100)) - 1) ?? NaN;
}

/** Orders values so that the one a criterion looks for scores highest. */
function scoreOf(criterion: Criterion): (value: number) => number {
  if (criterion.stat === 'min') return (value) => -value;
  return criterion.stat === 'max' ? (value) => value : shortfallOf(criterion);
}

/** The first of the values that score highest, or -1 if none scores above `least`. */
function indexOfWorst(values: Float64Array, criterion: Criterion, least: number): number {
  const score = scoreOf(criterion);
  // But for `!=`, no value scores higher than both a lower and a higher one. So nearly all need no scoring.
  const isWorstOutside = criterion.operator !== '!=';
  let [worst, highest, low, high] = [-1, least, Infinity, -Infinity];
  for (let index = 0; index < values.length; index++) {
    const value = values[index] ?? 0;
    if (value >= low && value <= high) continue;
    const scored = score(value);
    if (scored > highest) [worst, highest] = [index, scored];
    if (isWorstOutside && !Number.isNaN(scored)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return worst;
}

const extremeWord = (stat: Stat | undefined): string =>
  stat === 'min' ? 'lowest' : stat === 'max' ? 'highest' : 'worst';

export function worstWindow(count: FrameCount, { criterion, interval, windowMs }: CriterionScope): Figure {
  const score = scoreOf(criterion);
  const best = { score: -Infinity, rate: 0, fromMs: interval.startMs };
  visitWindows(count, interval, windowMs, (rates, starts) => {
    const index = indexOfWorst(rates, criterion, best.score);
    const [rate, fromMs] = [rates[index], starts[index]];
    if (rate !== undefined) Object.assign(best, { score: score(rate), rate, fromMs });
  });
  return {
    // Hours into a run, the clock's last bits would otherwise make a perfect 30 fall short of 30.
    value: Number(best.rate.toPrecision(8)),
    basis: `the ${extremeWord(criterion.stat)} ${formatDuration(windowMs)} window`,
    worst: { startMs: best.fromMs, endMs: best.fromMs + windowMs },
  };
}

/** A program that runs to its end may take a moment to shut down. Any longer, and it has stalled. */
export function framedInterval(
  series: Series,
  scope: Pick<CriterionScope, 'interval' | 'isTimed' | 'supply'>,
): Interval {
  const { interval, isTimed, supply } = scope;
  const lastMs = series.times.findLast((time) => time <= interval.endMs) ?? -Infinity;
  return isTimed || interval.endMs - lastMs > supply.maxGapMs ? interval : { ...interval, endMs: lastMs };
}

function figureOfFrames(series: Series, scope: CriterionScope): Figure | NoFigure {
  const { criterion, windowMs } = scope;
  const { stat } = criterion;
  if (stat === 'count') {
    const [from] = rangeOf({ ...series, times: series.openingTimes ?? series.times }, scope.interval);
    const frames = sumOf(series.values.subarray(from, rangeOf(series, scope.interval)[1]));
    return { value: frames, basis: 'the number of frames', worst: scope.interval };
  }
  const interval = framedInterval(series, scope);
  const spanMs = interval.endMs - interval.startMs;
  if (!scope.isTimed && spanMs < windowMs) {
    return {
      problem:
        `The frames span ${formatDuration(Math.max(0, spanMs))}, less than one ${formatDuration(windowMs)} window. ` +
        'Run it for longer; if it did run longer, it held its output back, so flush each line.',
    };
  }
  const count = withNextReport(countFrames(series, interval), interval.endMs, windowMs);
  const { leadInRate } = scope;
  const findExtreme = (): Figure =>
    leadInRate
      ? worstWindow(withLeadIn(count, interval.startMs, windowMs, leadInRate), {
          ...scope,
          interval: { ...interval, startMs: interval.startMs - windowMs },
        })
      : worstWindow(count, { ...scope, interval });
  const found = (value: number, basis: string): Figure => ({
    value: Number(value.toPrecision(8)),
    basis,
    // Only a miss asks, and the answer takes a look at every window.
    get worst(): Interval {
      return findExtreme().worst;
    },
  });
  if (stat === 'mean') {
    return found(
      rateBetween(count, interval.startMs, interval.endMs),
      `the mean over ${formatDuration(spanMs)}`,
    );
  }
  const window = `${formatDuration(windowMs)} window`;
  if (stat === 'last') {
    const worst = { startMs: interval.endMs - windowMs, endMs: interval.endMs };
    const { value, basis } = found(rateBetween(count, worst.startMs, worst.endMs), `the last ${window}`);
    return { value, basis, worst };
  }
  if (stat === undefined || stat === 'min' || stat === 'max') return findExtreme();
  const rates = slidingRates(count, interval, windowMs);
  const over = plural(rates.values.length, `sliding ${window}`);
  return (
    scatterOf(rates, over, scope, WINDOWS_OVERLAPPING) ??
    found(percentile(rates.values, PERCENTILES[stat] ?? NaN), `the ${stat} of ${over}`)
  );
}

/** A slow stretch prints fewer reports, so each printed rate weighs as much as the time that it covers. */
function meanOf({ metric, times, values }: Series, { periodMs, rateCovers }: Supply): number {
  if (metric !== FPS || periodMs === 'end') return sumOf(values) / values.length;
  if (rateCovers === 'frame') return values.length / sumOf(values.map((rate) => 1 / rate));
  const least = rateCovers === 'gap' ? 1 : periodMs || 1000;
  // The first rate is taken to cover as long as the second.
  const first = rateCovers === 'gap' ? (times[1] ?? 0) - (times[0] ?? 0) : 0;
  const weights = times.map((time, index) => Math.max(least, index ? time - (times[index - 1] ?? 0) : first));
  return sumOf(values.map((value, index) => value * (weights[index] ?? 0))) / sumOf(weights);
}

function describeSamples(count: number, { criterion, supply }: CriterionScope): string {
  if (supply.periodMs === 'end') return count === 1 ? "the program's summary" : `${count} summaries`;
  if (supply.periodMs === 0) return plural(count, supply.source === 'board' ? 'reading' : 'sample');
  const reports = `${plural(count, 'report')} about ${formatDuration(supply.periodMs)} apart`;
  return criterion.stat && PERCENTILES[criterion.stat] ? `${reports}, not of single frames` : reports;
}

/** `samples` holds at least one. */
export function figureOfSamples(samples: Series, scope: CriterionScope): Figure {
  const { criterion, supply, interval } = scope;
  const { times, values } = samples;
  const score = scoreOf(criterion);
  const over = describeSamples(values.length, scope);
  const around = (index: number): Interval => {
    const endMs = times[index] ?? 0;
    return supply.periodMs === 'end'
      ? interval
      : { startMs: Math.max(Math.min(interval.startMs, endMs), endMs - supply.periodMs), endMs };
  };
  const worstIndex = Math.max(0, indexOfWorst(values, criterion, score(values[0] ?? 0)));
  const worst = around(worstIndex);
  const { stat } = criterion;
  if (stat === 'count') return { value: values.length, basis: 'the number of samples', worst: interval };
  if (stat === 'last')
    return { value: values.at(-1) ?? NaN, basis: `the last of ${over}`, worst: around(values.length - 1) };
  if (supply.periodMs !== 'end') {
    if (stat === 'mean') return { value: tidy(meanOf(samples, supply)), basis: `the mean of ${over}`, worst };
    const percent = stat && PERCENTILES[stat];
    const rank =
      stat === 'p99.9' && values.length < 1000
        ? ', which is their highest: it takes 1000 to leave one out'
        : '';
    if (percent) return { value: percentile(values, percent), basis: `the ${stat} of ${over}${rank}`, worst };
  }
  const value = values[worstIndex] ?? NaN;
  if (supply.periodMs !== 'end') return { value, basis: `the ${extremeWord(stat)} of ${over}`, worst };
  return { value, basis: `the ${/\.(.*)/.exec(samples.metric)?.[1] ?? 'mean'} in ${over}`, worst };
}

/** A sensor's value holds between readings, so an interval too short to have a reading uses one this recent. */
export const SENSOR_HOLDS_MS = 1000;

export function figureOf(series: Series, scope: CriterionScope): Figure | NoFigure {
  if (series.metric === FRAME) return figureOfFrames(series, scope);
  const { criterion, supply, interval } = scope;
  if (criterion.stat === 'count' && criterion.metric === FPS) {
    return { problem: 'This log prints rates, and does not count frames.' };
  }
  let samples = sliceOf(series, supply.periodMs === 'end' ? { ...interval, startMs: 0 } : interval);
  if (samples.values.length === 0 && supply.source === 'board' && criterion.stat !== 'count') {
    samples = sliceOf(series, { ...interval, startMs: interval.startMs - SENSOR_HOLDS_MS });
  }
  if (samples.values.length === 0)
    return { problem: `No sample of ${criterion.metric} lies inside the measured interval.` };
  return (
    scatterOf(samples, describeSamples(samples.values.length, scope), scope) ??
    figureOfSamples(samples, scope)
  );
}
