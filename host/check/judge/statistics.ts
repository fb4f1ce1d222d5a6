// Every statistic of every metric of a measurement, for a script that sets its own bounds.
import { FPS, FRAME, isMeasurement } from '../../../shared/parsers/format.ts';
import { unitOf, USAGE_METRICS } from '../../../shared/parsers/metrics.ts';
import type { Source } from '../../../shared/sample.ts';
import { type Rules, supplyOf } from '../definition/criteria.ts';
import { type Criterion, type Stat, STATS } from '../definition/criterion.ts';
import { judgeCriterion } from './criterion.ts';
import { exactFigure } from './summaries.ts';
import { doubtOf } from './doubt.ts';
import { scopeOf } from './early.ts';
import { selectSeries } from './select.ts';
import { provenExtremes, retimed } from './series/arrivals.ts';
import type { Interval, Series, Timeline } from './series/series.ts';

/** Of several series, a rate is that of the slowest and any other figure is the highest. */
export type Figures = Partial<Record<Stat, number>> & {
  unit: string;
  source: Source;
  /** Why there are no statistics: the samples fell silent, say. */
  problem?: string;
};

const CLEARLY_PERCENT = 10;

/** A script cannot allow for moss's pauses, so it gets rates that hold despite them. */
function readFor(stat: Stat, series: Series, timeline: Timeline, interval: Interval): Series {
  if (series.metric !== FRAME || stat === 'mean' || stat === 'count')
    return retimed(timeline, series, interval);
  return provenExtremes(timeline, series, interval)[stat === 'max' ? 'fastest' : 'slowest'];
}

function figuresFor(metric: string, rules: Rules, timeline: Timeline, interval: Interval): Figures {
  const unit = unitOf(metric, rules.units);
  const supply = supplyOf(rules, metric);
  // A bound that every number meets, so that the judge can object only to silence and the like.
  const any: Criterion = { text: metric, metric, stat: 'last', operator: '>=', value: -1e300, unit };
  const { result, reason } = judgeCriterion(timeline, scopeOf(rules, any, interval));
  if (result !== 'pass') return { unit, source: supply.source, problem: reason };
  const figures: Figures = { unit, source: supply.source };
  for (const stat of STATS) {
    const criterion = { ...any, stat };
    const values = selectSeries(timeline, criterion, supply, interval.endMs)
      .map((series) =>
        exactFigure(timeline, readFor(stat, series, timeline, interval), scopeOf(rules, criterion, interval)),
      )
      .map((figure) => ('value' in figure ? figure.value : NaN));
    const worst = metric === FPS || stat === 'min' ? Math.min(...values) : Math.max(...values);
    if (Number.isFinite(worst)) figures[stat] = worst;
  }
  // The script's bound is unknown, so unread lines matter if they are clearly worse than those that were read.
  const worst = metric === FPS ? figures.min : figures.max;
  if (worst === undefined) return figures;
  const operator = metric === FPS ? '>=' : '<=';
  const held: Criterion = {
    text: metric,
    metric,
    operator,
    value: worst,
    unit,
    withinPercent: CLEARLY_PERCENT,
  };
  const chosen = selectSeries(timeline, held, supply, interval.endMs);
  const problem = doubtOf(timeline, scopeOf(rules, held, interval), chosen);
  return problem === undefined ? figures : { unit, source: supply.source, problem };
}

export function figuresOf(rules: Rules, timeline: Timeline, interval: Interval): Record<string, Figures> {
  const metrics = timeline
    .all()
    .filter(({ source, metric }) => source !== 'board' || !USAGE_METRICS.has(metric))
    .map(({ metric }) => metric)
    .filter(isMeasurement)
    .map((metric) => (metric === FRAME ? FPS : metric.replace(/\..*/, '')));
  return Object.fromEntries(
    [...new Set(metrics)].map((metric) => [metric, figuresFor(metric, rules, timeline, interval)]),
  );
}
