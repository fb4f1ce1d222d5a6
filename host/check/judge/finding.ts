// The result for one criterion, and the results that the full judge and the early judge share.
import { formatDuration } from '../../../shared/duration.ts';
import { FPS, Mark } from '../../../shared/parsers/format.ts';
import type { Verdict } from '../../ledger/record.ts';
import {
  describeBound,
  formatObserved,
  formatOffset,
  roundFor,
  withinHint,
} from '../definition/criterion-text.ts';
import { shortfallOf } from '../definition/criterion.ts';
import type { Figure, CriterionScope } from './figure.ts';
import { type Interval, rangeOf, type Series, type Timeline } from './series/series.ts';

export interface Finding {
  result: Verdict;
  observed: number | null;
  reason: string;
  /** When it went wrong, on the job's clock. */
  worst?: Interval;
  /** Set where the reader needs to see what was last printed. */
  isSilent?: boolean;
}

export function nameOf({ criterion }: CriterionScope, { name }: Series): string {
  return name === '' ? criterion.metric : `${criterion.metric}[${name}]`;
}

export function describeStretch({ startMs, endMs }: Interval, interval: Interval): string {
  const [from, to] = [startMs, endMs].map((ms) => formatOffset(Math.max(0, ms - interval.startMs)));
  return from === to ? `at ${to}` : `from ${from} to ${to}`;
}

export function findingOf(figure: Figure, series: Series, scope: CriterionScope): Finding {
  const { criterion } = scope;
  const observed = roundFor(criterion, figure.value);
  const unit = criterion.unit === criterion.metric ? '' : criterion.unit;
  const stated = `${nameOf(scope, series)} was ${formatObserved({ observed, unit })} (${figure.basis})`;
  if (shortfallOf(criterion)(figure.value) <= 0) return { result: 'pass', observed, reason: `${stated}.` };
  const reason = `${stated}, and must be ${describeBound(criterion)}.${withinHint(criterion, figure.value)}`;
  return { result: 'fail', observed, reason, worst: figure.worst };
}

/** The longest stretch of the interval without a sample, its two ends included. */
function longestGap(series: Series, interval: Interval): Interval {
  const [from, to] = rangeOf(series, interval);
  let longest = { startMs: interval.startMs, endMs: interval.startMs };
  let startMs = interval.startMs;
  for (let index = from; index <= to; index++) {
    const endMs = index < to ? (series.times[index] ?? 0) : interval.endMs;
    if (endMs - startMs > longest.endMs - longest.startMs) longest = { startMs, endMs };
    startMs = endMs;
  }
  return longest;
}

/**
 * A log that stops in a timed interval fails. A sensor that cannot be read proves nothing either way, nor
 * does a gap in the rates that a program promised to print while it ran to its end.
 */
export function silenceOf(series: Series, scope: CriterionScope): Finding | undefined {
  const { supply, interval, isTimed } = scope;
  const gap = longestGap(series, interval);
  const gapMs = gap.endMs - gap.startMs;
  const owesRates = series.metric === FPS && supply.periodMs !== 0 && supply.periodMs !== 'end';
  if (!(isTimed || owesRates) || gapMs <= supply.maxGapMs) return undefined;
  const silent = `${nameOf(scope, series)} gave no sample for ${formatDuration(gapMs)}, ${describeStretch(gap, interval)}`;
  if (supply.source === 'board') {
    return { result: 'inconclusive', observed: null, reason: `The sensor for ${silent}.` };
  }
  const isSlowStart = gap.startMs === interval.startMs && gap.endMs < interval.endMs;
  const allowed = `at most ${formatDuration(supply.maxGapMs)} is allowed (maxGap:)`;
  const reason = `${silent}; ${allowed}.${isSlowStart ? ' If it only starts late, lengthen warmup:.' : ''}`;
  return { result: isTimed ? 'fail' : 'inconclusive', observed: null, reason, worst: gap, isSilent: true };
}

/** A ROS launch keeps running when a node dies. A node that died before its first report would otherwise go unnoticed. */
export function deathOf(timeline: Timeline, scope: CriterionScope): Finding | undefined {
  const { criterion, supply, interval, isFirstRules } = scope;
  const wanted = criterion.series?.toLowerCase();
  // A criterion that names a node is about that node alone.
  const concerns = (name: string): boolean =>
    wanted === undefined ||
    supply.isPart ||
    (!isFirstRules && name.toLowerCase().replace(/-\d+$/, '') === wanted);
  const dead = (isFirstRules ? [supply.source] : (['workload', 'probe'] as const))
    .flatMap((source) => timeline.of(source, Mark.died))
    .find(({ name, times }) => (times[0] ?? Infinity) <= interval.endMs && concerns(name));
  if (!dead) return undefined;
  const reason = `The process ${dead.name} died or could not start, which its launch does not count as a failure.`;
  return { result: 'fail', observed: null, reason, isSilent: true };
}
