// Bounds that are broken beyond recovery: whatever the rest of the interval brings, the full judge fails them.
import { FPS, FRAME } from '../../../shared/parsers/format.ts';
import { durationOf, isLate, type Rules, supplyOf, windowOf } from '../definition/criteria.ts';
import { type Criterion, limitsOf } from '../definition/criterion.ts';
import { provenFigure } from './summaries.ts';
import { brokenSensor } from './doubt.ts';
import { type Figure, figureOf, figureOfSamples, type CriterionScope, worstWindow } from './figure.ts';
import { deathOf, type Finding, findingOf } from './finding.ts';
import { heardSilenceOf, certainMiss } from './lateness.ts';
import { selectSeries } from './select.ts';
import { paceOf, patientScope, withoutFirst } from './series/period.ts';
import { countFrames } from './series/rate.ts';
import { type Interval, rangeOf, type Series, sliceOf, type Timeline } from './series/series.ts';

/** A sensor's reading may reach the host before an earlier log line, but never by more than this. */
const SETTLING_MS = 250;

function isWholeRun(rules: Rules): boolean {
  return durationOf(rules) === undefined && !rules.warmupMs && !rules.hasReady;
}

/**
 * What the board's sensors and the profile cover. A program that runs to its end may print nothing until its work
 * is done, so they do not wait for its first sample, unless the check sets a start-up apart.
 */
export function watchedInterval(rules: Rules, interval: Interval): Interval {
  return isWholeRun(rules) && rules.version !== 1 ? { ...interval, startMs: 0 } : interval;
}

export function scopeOf(rules: Rules, criterion: Criterion, interval: Interval): CriterionScope {
  const supply = supplyOf(rules, criterion.metric, criterion.series);
  const own = supply.source === 'board' ? watchedInterval(rules, interval) : interval;
  return {
    criterion,
    supply,
    interval: isLate(supply.source) ? { startMs: 0, endMs: Number.MAX_SAFE_INTEGER } : own,
    windowMs: windowOf(rules),
    isTimed: durationOf(rules) !== undefined && !isLate(supply.source),
    isWholeRun: isWholeRun(rules),
    hasWarmup: Boolean(rules.warmupMs),
    isFirstRules: rules.version === 1,
  };
}

/** A mean or a percentile can still recover. A minimum only falls, and a maximum or a count only rises. */
function isFinal({ value }: Figure, criterion: Criterion): boolean {
  const { low, high } = limitsOf(criterion);
  if (criterion.stat === undefined) return true;
  if (criterion.stat === 'min') return criterion.operator === '==' ? value < low : value <= low;
  return criterion.operator === '==' ? value > high : value >= high;
}

/** The worst figure among the samples that can no longer change, looking back only as far as `sinceMs` needs. */
function settledFigure(
  timeline: Timeline,
  series: Series,
  scope: CriterionScope,
  sinceMs: number,
): Figure | undefined {
  const { criterion, interval, windowMs } = scope;
  if (criterion.stat === 'count' && limitsOf(criterion).high < Infinity) {
    const figure = figureOf(series, scope);
    return 'problem' in figure ? undefined : figure;
  }
  if (criterion.stat !== undefined && criterion.stat !== 'min' && criterion.stat !== 'max') return undefined;
  if (scope.supply.digest) {
    const figure = provenFigure(timeline, series, scope);
    return 'problem' in figure ? undefined : figure;
  }
  const since = { ...interval, startMs: Math.max(interval.startMs, sinceMs) };
  if (series.metric !== FRAME) {
    const samples = sliceOf(series, since);
    return samples.values.length > 0 ? figureOfSamples(samples, scope) : undefined;
  }
  // The count is final only before the newest frame, as more frames may come with the same time.
  const frameBefore = (ms: number): number =>
    series.times[rangeOf(series, { startMs: ms, endMs: ms })[0] - 1] ?? -Infinity;
  const startMs = Math.max(interval.startMs, frameBefore(since.startMs) - windowMs);
  const endMs = frameBefore(interval.endMs);
  if (endMs - startMs < windowMs) return undefined;
  const settled = { startMs, endMs };
  return worstWindow(countFrames(series, settled), { ...scope, interval: settled });
}

function brokenSeries(
  timeline: Timeline,
  series: Series,
  shared: CriterionScope,
  sinceMs: number,
): Finding | undefined {
  const pace = paceOf(timeline, series, shared.supply, shared.interval.endMs);
  const scope = patientScope(shared, pace);
  const { criterion, supply, interval } = scope;
  // A node may yet find its rate, and frames may yet come to replace the rate that a program prints.
  if (series.times.length === 0 || (series.metric === FPS && supply.countsFrames)) return undefined;
  const figure = settledFigure(timeline, pace.hasSlowFirst ? withoutFirst(series) : series, scope, sinceMs);
  const found = figure && isFinal(figure, criterion) ? findingOf(figure, series, scope) : undefined;
  const isMissed = figure && found?.result === 'fail';
  if (isMissed && (series.metric !== FRAME || certainMiss(timeline, series, scope, figure))) {
    return brokenSensor(series, scope) === undefined ? found : undefined;
  }
  const startMs = Math.max(interval.startMs, sinceMs - supply.maxGapMs - SETTLING_MS);
  const endMs = Math.max(startMs, interval.endMs - SETTLING_MS);
  const silence = heardSilenceOf(timeline, series, {
    ...scope,
    interval: { startMs, endMs },
  });
  return silence?.result === 'fail' ? silence : undefined;
}

/** The failure that the samples so far make certain, if any. `scope.interval` ends at the newest sample. */
export function brokenSoFar(
  timeline: Timeline,
  scope: CriterionScope,
  sinceMs = -Infinity,
): Finding | undefined {
  const { criterion, supply, interval } = scope;
  if (isLate(supply.source) || criterion.isBaseline) return undefined;
  if (supply.periodMs === 'end' || interval.endMs < interval.startMs) return undefined;
  return (
    deathOf(timeline, scope) ??
    selectSeries(timeline, criterion, supply, interval.endMs)
      .map((series) => brokenSeries(timeline, series, scope, sinceMs))
      .find(Boolean)
  );
}

/** The part of the interval that the samples cover. */
export function intervalSoFar(rules: Rules, timeline: Timeline, startMs: number): Interval {
  return { startMs, endMs: Math.min(timeline.latestMs, startMs + (durationOf(rules) ?? Infinity)) };
}

/**
 * Returns a function to call as samples arrive, with the interval's start once that is known. It looks only at
 * new samples, and says whether the verdict is already FAIL. A PASS is never given early.
 */
export function watchBounds(rules: Rules, timeline: Timeline): (startMs: number | undefined) => boolean {
  let sinceMs = -Infinity;
  let isBroken = false;
  return (startMs) => {
    if (startMs === undefined) return false;
    const interval = intervalSoFar(rules, timeline, startMs);
    isBroken ||= rules.criteria.some((criterion) =>
      brokenSoFar(timeline, scopeOf(rules, criterion, interval), sinceMs),
    );
    sinceMs = interval.endMs - SETTLING_MS;
    return isBroken;
  };
}
