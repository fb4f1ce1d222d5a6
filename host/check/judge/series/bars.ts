// A metric over time as a row of bars. A bar's height is 1 to 8, or 0 where there is no value.
import { type Rules, supplyOf } from '../../definition/criteria.ts';
import { type Criterion, shortfallOf } from '../../definition/criterion.ts';
import type { JudgeInput, Observation } from '../input.ts';
import { measuredInterval } from '../judge.ts';
import { selectSeries } from '../select.ts';
import { retimed } from './arrivals.ts';
import { judgedCurve } from './live.ts';

const TALLEST = 8;
const BESIDE_A_RESULT = 16;

/** Bars stand on zero, so that a steady rate looks steady. */
export function barsOf(cells: (number | undefined)[], reach = 0): number[] {
  const values = cells.filter((value) => value !== undefined);
  const [low, high] = [Math.min(0, ...values), Math.max(0, reach, ...values)];
  const heightOf = (value: number): number =>
    1 + (Math.round(((value - low) / (high - low || 1)) * (TALLEST - 1)) || 0);
  return cells.map((value) => (value === undefined ? 0 : heightOf(value)));
}

/** A criterion's metric across the measured interval. Each bar is the worst of its time. */
export function criterionBars(
  rules: Rules,
  observation: Observation,
  criterion: Criterion,
  width: number,
): number[] {
  const interval = measuredInterval(rules, observation);
  const supply = supplyOf(rules, criterion.metric, criterion.series);
  if (!interval || supply.periodMs === 'end') return [];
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
  return barsOf(cells, criterion.stat === 'count' ? 0 : criterion.value);
}

/** A row for each criterion, as the table of results shows them. */
export function resultBars(input: Pick<JudgeInput, 'rules'> & Observation): number[][] {
  return input.rules.criteria.map((criterion) =>
    criterionBars(input.rules, input, criterion, BESIDE_A_RESULT),
  );
}
