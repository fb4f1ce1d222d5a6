// The usual statistics of everything that a measurement collected, whatever its criteria and however it ended.
import { FPS, FRAME, isMeasurement, OWN_TIME } from '../../../shared/parsers/format.ts';
import { unitOf, USAGE_METRICS } from '../../../shared/parsers/metrics.ts';
import type { MetricFigures } from '../../ledger/record.ts';
import {
  durationOf,
  isLate,
  partOf,
  type Rules,
  type Supply,
  supplyOf,
  supplyOfSeries,
} from '../definition/criteria.ts';
import type { Criterion } from '../definition/criterion.ts';
import { scopeOf, watchedInterval } from './early.ts';
import { type CriterionScope, figureOf, framedInterval } from './figure.ts';
import type { JudgeInput } from './input.ts';
import { isWhole, measuredInterval } from './judge.ts';
import { selectSeries } from './select.ts';
import { retimed } from './series/arrivals.ts';
import { type Interval, rangeOf, type Series, type Timeline } from './series/series.ts';
import { exactFigure } from './summaries.ts';

export const FIGURE_STATS = ['min', 'mean', 'p50', 'p99', 'max'] as const;
export type FigureStat = (typeof FIGURE_STATS)[number];

/** Such as `fps[det]`. */
export const labelOfFigures = ({ metric, series }: Pick<MetricFigures, 'metric' | 'series'>): string =>
  series === null ? metric : `${metric}[${series}]`;

const metricOf = ({ metric }: Series): string => (metric === FRAME ? FPS : metric);

/** Where a probe and the workload both give a metric, criteria read the probe's. The workload's is shown too. */
function supplyFor(rules: Rules, series: Series): Supply {
  const { source, name } = series;
  if (source === 'board' || isLate(source))
    return { source, countsFrames: false, periodMs: 0, maxGapMs: Infinity };
  const parts = rules.parts?.filter((part) => part.source === source);
  const alone = {
    ...rules,
    parts,
    probe: source === 'probe' ? rules.probe : undefined,
    after: undefined,
    results: undefined,
  };
  return { ...supplyOfSeries(supplyOf(alone, metricOf(series), partOf(name) || undefined), name), source };
}

/** Leaves out marks, frame ids, a program's own `latency.max`, and a printed rate that counted frames outrank. */
function isShown(series: Series, { rules, timeline }: JudgeInput): boolean {
  const { metric } = series;
  if (!isMeasurement(metric) || metric === OWN_TIME || metric.includes('.')) return false;
  if (metric === rules.frameId) return rules.criteria.some((criterion) => criterion.metric === metric);
  if (metricOf(series) !== FPS) return true;
  return selectSeries(timeline, { metric: FPS }, supplyFor(rules, series), Infinity).includes(series);
}

function scopeFor(rules: Rules, series: Series, interval: Interval): CriterionScope {
  const metric = metricOf(series);
  const criterion: Criterion = { text: metric, metric, operator: '>=', value: 0, unit: '' };
  const scope = { ...scopeOf(rules, criterion, interval), interval, supply: supplyFor(rules, series) };
  if (series.metric !== FRAME) return scope;
  // A measurement that was cut short may not hold one whole window.
  const { startMs, endMs } = framedInterval(series, scope);
  return { ...scope, windowMs: Math.min(scope.windowMs, endMs - startMs) };
}

function statisticOf(
  timeline: Timeline,
  series: Series,
  base: CriterionScope,
  stat: FigureStat,
): number | null {
  const scope = { ...base, criterion: { ...base.criterion, stat } };
  const { digest, periodMs } = scope.supply;
  const exact = digest ? exactFigure(timeline, series, scope) : undefined;
  // A summary's average says nothing of its extremes.
  const figure = exact && ('value' in exact || periodMs === 'end') ? exact : figureOf(series, scope);
  return 'value' in figure && Number.isFinite(figure.value) ? figure.value : null;
}

function basisOf(series: Series, { periodMs }: Supply): MetricFigures['over'] {
  if (series.metric === FRAME) return 'windows';
  if (periodMs === 'end') return 'summary';
  return periodMs === 0 ? 'samples' : 'reports';
}

/** For a series with no sample in the interval, such as a loading time, or all of a run that died in its warm-up. */
function stretchOutside(series: Series, { ending }: JudgeInput): Interval | undefined {
  const startMs = series.times[0] ?? Infinity;
  const endMs =
    ending.kind === 'exited' || isLate(series.source)
      ? Math.max(ending.atMs, series.times.at(-1) ?? 0)
      : ending.atMs;
  // What a workload prints while it is being stopped is not measured.
  return startMs <= endMs ? { startMs, endMs } : undefined;
}

/** By the judge's own arithmetic. The metrics of the criteria come first, and the board's own last. */
export function summarise(input: JudgeInput): MetricFigures[] {
  const { device, rules, timeline, ending } = input;
  const measured = measuredInterval(rules, input);
  const hasCrashed = durationOf(rules) === undefined && ending.kind === 'exited' && ending.code !== 0;
  const isCutShort = !isWhole(input) || hasCrashed;

  function figuresOf(series: Series): MetricFigures[] {
    const { source, name } = series;
    const interval = measured && source === 'board' ? watchedInterval(rules, measured) : measured;
    const [from, to] = interval ? rangeOf(series, interval) : [0, 0];
    // No frame in the interval is a rate of 0, and a summary tells of the whole run.
    const isInside = to > from || series.metric === FRAME || supplyFor(rules, series).periodMs === 'end';
    const stretch = interval && isInside && !isLate(source) ? interval : stretchOutside(series, input);
    // A process that was gone before the interval is no part of what was measured.
    if (!stretch || (interval && !isInside && source === 'board' && name !== '')) return [];
    const scope = scopeFor(rules, series, stretch);
    if (scope.windowMs <= 0) return [];
    const timed = retimed(timeline, series, stretch);
    const of = (stat: FigureStat): number | null => statisticOf(timeline, timed, scope, stat);
    const mean = of('mean');
    if (mean === null) return [];
    const metric = metricOf(series);
    const unit = (source === 'board' && USAGE_METRICS.get(metric)) || unitOf(metric, rules.units);
    const numbers = { min: of('min'), mean, p50: of('p50'), p99: of('p99'), max: of('max') };
    const basis = {
      source,
      over: basisOf(series, scope.supply),
      partial: isCutShort || (stretch !== interval && !isLate(source)),
    };
    return [{ device, metric, series: name || null, unit, ...numbers, ...basis }];
  }

  function rankOf({ metric, source, series }: MetricFigures): number {
    const isRead = supplyOf(rules, metric).source === source;
    if (isRead && rules.criteria.some((criterion) => criterion.metric === metric)) return 0;
    if (source === 'board') return series === null ? 3 : 4;
    return isRead ? 1 : 2;
  }

  return timeline
    .all()
    .filter((series) => isShown(series, input))
    .flatMap(figuresOf)
    .sort((a, b) => rankOf(a) - rankOf(b));
}
