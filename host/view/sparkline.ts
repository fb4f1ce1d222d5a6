import { type Rules, supplyOf } from '../check/definition/criteria.ts';
import { type Criterion, shortfallOf } from '../check/definition/criterion.ts';
import type { Observation } from '../check/judge/input.ts';
import { selectSeries } from '../check/judge/select.ts';
import { measuredInterval } from '../check/judge/judge.ts';
import { retimed } from '../check/judge/series/arrivals.ts';
import { judgedCurve } from '../check/judge/series/live.ts';

const BARS = '▁▂▃▄▅▆▇█';
const DEFAULT_WIDTH = 24;

/** Bars stand on zero, so that a steady rate looks steady. A place without a value is blank. */
function draw(cells: (number | undefined)[], reach = 0): string {
  const values = cells.filter((value) => value !== undefined);
  const [low, high] = [Math.min(0, ...values), Math.max(0, reach, ...values)];
  const bar = (value: number): string =>
    BARS.charAt(Math.round(((value - low) / (high - low || 1)) * (BARS.length - 1)));
  return cells.map((value) => (value === undefined ? ' ' : bar(value))).join('');
}

/** Where values share a bar, it shows the one furthest from their whole mean: a dip or a spike stays visible. */
export function sparkline(values: readonly number[], width = DEFAULT_WIDTH): string {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const bars = Math.min(width, values.length);
  const cells: number[] = [];
  for (const [index, value] of values.entries()) {
    const cell = Math.floor((index * bars) / values.length);
    if (Math.abs(value - mean) >= Math.abs((cells[cell] ?? mean) - mean)) cells[cell] = value;
  }
  return draw(cells);
}

/** A criterion's metric across the measured interval. Each bar is the worst of its time; silence is blank. */
export function criterionSparkline(
  rules: Rules,
  observation: Observation,
  criterion: Criterion,
  width = DEFAULT_WIDTH,
): string {
  const interval = measuredInterval(rules, observation);
  const supply = supplyOf(rules, criterion.metric, criterion.series);
  if (!interval || supply.periodMs === 'end') return '';
  const cellMs = (interval.endMs - interval.startMs) / width || 1;
  const cellAt = (ms: number): number => Math.min(width - 1, Math.floor((ms - interval.startMs) / cellMs));
  const shortfall = shortfallOf(criterion);
  const cells = Array.from({ length: width }, (): number | undefined => undefined);
  for (const series of selectSeries(observation.timeline, criterion, supply, interval.endMs)) {
    const { times, values } = judgedCurve(retimed(observation.timeline, series, interval), rules, interval);
    for (let index = 0, timeMs = interval.startMs; index < values.length; index++) {
      // A sample tells of the time since the one before, unless that was too long ago.
      const sinceMs = timeMs;
      timeMs = times[index] ?? 0;
      const value = values[index] ?? 0;
      const last = cellAt(timeMs);
      const first =
        timeMs - sinceMs > supply.maxGapMs ? last : Math.min(last, cellAt(sinceMs) + Math.sign(index));
      for (let cell = first; cell <= last; cell++) {
        const held = cells[cell];
        if (held === undefined || shortfall(value) > shortfall(held)) cells[cell] = value;
      }
    }
  }
  // The scale reaches the bound, so that a steady 10 against 30 looks as short as it is.
  return draw(cells, criterion.stat === 'count' ? 0 : criterion.value).trimEnd();
}
