// Each series has its own period: in one launch a detector reports every second, and a codec every five.
import { FPS, FRAME, Mark } from '../../../../shared/parsers/format.ts';
import { type Supply, supplyOfSeries } from '../../definition/criteria.ts';
import type { CriterionScope } from '../figure.ts';
import type { Series, Timeline } from './series.ts';

export interface Pace {
  /** The series' own `periodMs` and `maxGapMs`. */
  supply: Supply;
  /** The longest gap that could still turn out to be the period, while there are too few samples to know. */
  patienceMs: number;
  /** Whether its first rate includes a wait for input, and so may be too low. */
  hasSlowFirst: boolean;
}

/** The shortest of the first gaps is the period, so that no stall, early or late, can lengthen it. */
const GAPS_READ = 3;
const LONGEST_PERIOD_MS = 10_000;
/** One late report is healthy, and a missing one is not. */
const GAP_IN_PERIODS = 1.5;

function firstGaps({ times }: Series, untilMs: number): number[] {
  const first = [...times.subarray(0, GAPS_READ + 1)].filter((time) => time <= untilMs);
  return first.slice(1).map((time, index) => time - (first[index] ?? 0));
}

export function paceOf(timeline: Timeline, series: Series, shared: Supply, untilMs: number): Pace {
  const supply = supplyOfSeries(shared, series.name);
  const sibling = (metric: string): Series | undefined =>
    timeline.of(series.source, metric).find(({ name }) => name === series.name);
  const timerMs = sibling(Mark.timer)?.values[0];
  const hasSlowFirst = timerMs !== undefined && series.metric === FPS;
  const fixed = { supply, patienceMs: supply.maxGapMs, hasSlowFirst };
  // Frames, and values printed with each frame, have no fixed period: their rate is what is being judged.
  const frames = sibling(FRAME);
  const isPerFrame = frames?.times.slice(0, 2).every((time, index) => time === series.times[index]);
  if (!supply.isGapOpen || supply.periodMs === 'end' || isPerFrame) return fixed;
  const gaps = firstGaps(series, untilMs);
  const allowed = (periodMs: number): number => Math.max(supply.maxGapMs, periodMs * GAP_IN_PERIODS);
  const longestMs = Math.min(timerMs ?? LONGEST_PERIOD_MS, ...gaps);
  // One gap alone may be a stall.
  const periodMs = gaps.length > 1 && longestMs < LONGEST_PERIOD_MS ? longestMs : (timerMs ?? 0);
  const maxGapMs = allowed(periodMs);
  const own = maxGapMs > supply.maxGapMs ? { ...supply, periodMs, maxGapMs } : supply;
  return { supply: own, patienceMs: Math.max(maxGapMs, allowed(longestMs)), hasSlowFirst };
}

/** Allows a longer gap, so that only one that cannot be the series' period counts as silence. */
export function patientScope(scope: CriterionScope, { supply, patienceMs }: Pace): CriterionScope {
  return { ...scope, supply: { ...supply, maxGapMs: patienceMs } };
}

export function withoutFirst(series: Series): Series {
  return { ...series, times: series.times.subarray(1), values: series.values.subarray(1) };
}
