// Figures to watch: a metric over time, and what it is now. Nothing here decides a verdict.
import { FPS, FRAME } from '../../../../shared/parsers/format.ts';
import { unitOf } from '../../../../shared/parsers/metrics.ts';
import { durationOf, type Rules, supplyOf, windowOf } from '../../definition/criteria.ts';
import { framedInterval } from '../figure.ts';
import { selectSeries } from '../select.ts';
import { paceOf } from './period.ts';
import { countFrames, slidingRates, withNextReport } from './rate.ts';
import { type Interval, NO_SAMPLES, type Series, sliceOf, type Timeline } from './series.ts';

export interface LiveFigure {
  metric: string;
  value: number;
  unit: string;
  /** The last seconds, for a sparkline. */
  recent: number[];
}

const RECENT_MS = 10_000;

/** A series over an interval, with counted frames turned into their rate. */
export function curveOf(series: Series, interval: Interval, windowMs: number): Series {
  if (series.metric !== FRAME) return sliceOf(series, interval);
  const framed = { ...interval, startMs: Math.max(interval.startMs, series.times[0] ?? 0) };
  if (framed.endMs - framed.startMs < windowMs) return { ...series, ...NO_SAMPLES };
  const count = withNextReport(countFrames(series, framed), framed.endMs, windowMs);
  return { ...series, ...slidingRates(count, framed, windowMs) };
}

/** The same over the measured interval, less the moment that a workload may take to shut down. */
export function judgedCurve(series: Series, rules: Rules, interval: Interval): Series {
  const isTimed = durationOf(rules) !== undefined;
  const framed =
    series.metric === FRAME
      ? framedInterval(series, { interval, isTimed, supply: supplyOf(rules, FPS) })
      : interval;
  return curveOf(series, framed, windowOf(rules));
}

/** One figure for each metric that the criteria read and that is not silent: that of its worst series. */
export function liveFigures(rules: Rules, timeline: Timeline): LiveFigure[] {
  const nowMs = timeline.latestMs;
  const windowMs = windowOf(rules);
  const recently = { startMs: nowMs - Math.max(RECENT_MS, windowMs), endMs: nowMs };
  const figures = new Map<string, LiveFigure>();
  for (const { metric, series, operator } of rules.criteria) {
    const supply = supplyOf(rules, metric, series);
    const sign = operator.startsWith('>') ? 1 : -1;
    const [worst] = selectSeries(timeline, { metric, series }, supply, nowMs)
      .filter(
        (one) =>
          nowMs - (one.times.at(-1) ?? -Infinity) <= paceOf(timeline, one, supply, nowMs).supply.maxGapMs,
      )
      .map((one) => curveOf(one, recently, windowMs).values)
      .filter((values) => values.length > 0)
      .map((recent) => ({ recent: [...recent], value: recent.at(-1) ?? 0 }))
      .sort((a, b) => sign * (a.value - b.value));
    const label = series === undefined ? metric : `${metric}[${series}]`;
    if (worst && !figures.has(label))
      figures.set(label, { metric: label, unit: unitOf(metric, rules.units), ...worst });
  }
  return [...figures.values()];
}
