// Bounds to start from: what was measured, with room for another day's noise.
import { FPS } from '../../../shared/parsers/format.ts';
import { BOARD_METRICS } from '../../../shared/parsers/metrics.ts';
import { scaleBetween } from '../../../shared/parsers/units.ts';
import type { MetricFigures } from '../../ledger/record.ts';
import { formatFigure } from '../definition/criterion-text.ts';

export interface Bound {
  criterion: string;
  comment: string;
  /** One that is not is written as a comment, for the user to take up. */
  isActive: boolean;
}

const RATE_ROOM = 0.8;
const TIME_ROOM = 1.5;
const MOST_OTHERS = 6;

/** To two digits, away from the measured value. */
function rounded(value: number, round: (value: number) => number): number {
  const step = 10 ** (Math.floor(Math.log10(Math.abs(value) || 1)) - 1);
  return Number((round(value / step) * step).toPrecision(2));
}

function boundOn(rows: MetricFigures[], stat: 'min' | 'mean' | 'p99' | 'max', isActive: boolean): Bound[] {
  const { metric = '', unit = '' } = rows[0] ?? {};
  const values = rows.flatMap((row) => row[stat] ?? []);
  if (values.length === 0) return [];
  const isRate = metric === FPS;
  const worst = isRate ? Math.min(...values) : Math.max(...values);
  const limit = isRate
    ? `>= ${rounded(worst * RATE_ROOM, Math.floor)}`
    : `<= ${rounded(worst + Math.abs(worst) * (TIME_ROOM - 1), Math.ceil)}${unit}`;
  const subject = isRate && stat === 'min' ? metric : `${metric}.${stat}`;
  const comment = `was ${formatFigure(worst, unit)}${subject === FPS ? ' at its worst' : ''}`;
  // A rate of 0 would make a bound that nothing can break.
  return [{ criterion: `${subject} ${limit}`, comment, isActive: isActive && !(isRate && worst === 0) }];
}

/** Means are steady enough to start with. A few seconds say little of extremes, or of which way another metric is better. */
export function boundsFor(figures: readonly MetricFigures[]): Bound[] {
  const of = (metric: string): MetricFigures[] => figures.filter((row) => row.metric === metric);
  const printed = figures.filter(({ source, metric }) => source === 'workload' && metric !== FPS);
  const metrics = [...new Set(printed.map(({ metric }) => metric))].filter((one) => !BOARD_METRICS.has(one));
  const isTime = (metric: string): boolean => scaleBetween(of(metric)[0]?.unit ?? '', 'ms') !== undefined;
  const times = metrics.includes('latency') ? ['latency'] : metrics.filter(isTime).slice(0, MOST_OTHERS);
  const others = metrics.filter((metric) => !times.includes(metric)).slice(0, MOST_OTHERS);
  const own = [
    ...boundOn(of(FPS), 'mean', true),
    ...boundOn(of(FPS), 'min', false),
    ...times.flatMap((metric) => [
      ...boundOn(of(metric), 'mean', true),
      ...boundOn(of(metric), 'p99', false),
    ]),
    ...others.flatMap((metric) => boundOn(of(metric), 'mean', false)),
  ];
  return [...own, ...boundOn(of('job_rss'), 'max', !own.some(({ isActive }) => isActive))];
}
