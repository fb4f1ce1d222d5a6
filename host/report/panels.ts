// What the plots of a measurement show: a panel for each kind of figure, over one stretch of time.
import { FPS, FRAME, isMeasurement, OWN_TIME } from '../../shared/parsers/format.ts';
import { BOARD_METRICS, unitOf } from '../../shared/parsers/metrics.ts';
import { type Rules, isLate, supplyOf, windowOf } from '../check/definition/criteria.ts';
import { limitsOf } from '../check/definition/criterion.ts';
import type { JudgeInput } from '../check/judge/input.ts';
import { selectSeries } from '../check/judge/select.ts';
import { retimed } from '../check/judge/series/arrivals.ts';
import { curveOf, judgedCurve } from '../check/judge/series/live.ts';
import { paceOf } from '../check/judge/series/period.ts';
import { type Interval, joined, type Series, sliceOf } from '../check/judge/series/series.ts';

export interface Line {
  label: string;
  times: Float64Array;
  values: Float64Array;
  /** The line breaks across a longer gap. */
  maxGapMs: number;
}

export interface Bound {
  label: string;
  value: number;
}

export interface Panel {
  title: string;
  unit: string;
  lines: Line[];
  bounds: Bound[];
}

/** In the order shown. A metric that none of these holds gets a panel of its own, after latency. */
const KINDS: [title: string, holds: (metric: string) => boolean][] = [
  ['Frame rate', (metric) => metric === FPS],
  ['Latency', (metric) => unitOf(metric) === 'ms'],
  ['Load', (metric) => unitOf(metric) === '%'],
  ['Temperature', (metric) => unitOf(metric) === '°C'],
  ['Power', (metric) => metric === 'board_power'],
  ['CPU clock', (metric) => metric === 'cpu_freq'],
  ['Throttled', (metric) => metric === 'throttled'],
  ['Memory of the job', (metric) => metric === 'job_rss'],
];
const MOST_UNJUDGED_METRICS = 8;
const MOST_LINES = 12;

/** The log metrics that criteria read come first, so that a limit never drops them. */
export function metricsOf({ rules, timeline }: JudgeInput): string[] {
  const judged = rules.criteria.map(({ metric }) => metric).filter((metric) => !BOARD_METRICS.has(metric));
  const sensed = timeline.metrics('board').filter((metric) => BOARD_METRICS.has(metric));
  const printed = [...timeline.metrics('probe'), ...timeline.metrics('workload')]
    .filter((metric) => isMeasurement(metric) && metric !== OWN_TIME && !metric.includes('.'))
    .filter((metric) => metric !== rules.frameId)
    .map((metric) => (metric === FRAME ? FPS : metric));
  return [...new Set([...judged, ...printed.slice(0, MOST_UNJUDGED_METRICS), ...sensed])];
}

/** Each window is drawn at its middle. None spans the interval's start: the judge sees no such window. */
function rateCurve(series: Series, rules: Rules, judged: Interval): Pick<Series, 'times' | 'values'> {
  const windowMs = windowOf(rules);
  const parts = [
    curveOf(series, { startMs: 0, endMs: judged.startMs }, windowMs),
    judgedCurve(series, rules, judged),
  ];
  return {
    times: joined(parts.map(({ times }) => times)).map((ms) => ms - windowMs / 2),
    values: joined(parts.map(({ values }) => values)),
  };
}

function linesOf({ rules, timeline }: JudgeInput, metric: string, judged: Interval): Line[] {
  const supply = supplyOf(rules, metric);
  // A summary is one number for the whole run, which the table has.
  if (supply.periodMs === 'end' || isLate(supply.source)) return [];
  return selectSeries(timeline, { metric }, supply, judged.endMs)
    .map((series): Line => {
      const label = `${metric}${series.name && `[${series.name}]`}${supply.source === 'probe' ? ' (probe)' : ''}`;
      return series.metric === FRAME
        ? { ...rateCurve(retimed(timeline, series, judged), rules, judged), label, maxGapMs: Infinity }
        : {
            ...sliceOf(series, { ...judged, startMs: 0 }),
            label,
            maxGapMs: paceOf(timeline, series, supply, Infinity).supply.maxGapMs,
          };
    })
    .filter(({ values }) => values.length > 0);
}

function boundsOf({ rules }: JudgeInput, metric: string): Bound[] {
  return rules.criteria
    .filter((criterion) => criterion.metric === metric && criterion.stat !== 'count')
    .flatMap((criterion) =>
      [...new Set(Object.values(limitsOf(criterion)))]
        .filter(Number.isFinite)
        .map((value) => ({ label: criterion.text, value })),
    );
}

/** The board's readings that matter only once they move, or once a criterion reads them. */
function isIdle({ title, lines, bounds }: Panel): boolean {
  const isQuiet = title === 'Throttled' && lines.every(({ values }) => values.every((value) => value === 0));
  return isQuiet && bounds.length === 0;
}

export function panelsOf(input: JudgeInput, judged: Interval): Panel[] {
  const panels = new Map<string, Panel & { order: number }>();
  for (const metric of metricsOf(input)) {
    const kind = KINDS.findIndex(([, holds]) => holds(metric));
    const title = KINDS[kind]?.[0] ?? metric;
    const panel = panels.get(title) ?? {
      title,
      unit: unitOf(metric, input.rules.units),
      lines: [],
      bounds: [],
      order: kind === -1 ? 1.5 : kind,
    };
    panels.set(title, panel);
    panel.lines = [...panel.lines, ...linesOf(input, metric, judged)].slice(0, MOST_LINES);
    panel.bounds.push(...boundsOf(input, metric));
  }
  return [...panels.values()]
    .filter((panel) => panel.lines.length > 0 && !isIdle(panel))
    .sort((a, b) => a.order - b.order);
}
