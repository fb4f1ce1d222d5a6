import type { Rules } from '../check/definition/criteria.ts';
import type { Criterion } from '../check/definition/criterion.ts';
import type { Observation } from '../check/judge/input.ts';
import { barsOf, criterionBars } from '../check/judge/series/bars.ts';

const BARS = ' ▁▂▃▄▅▆▇█';
const DEFAULT_WIDTH = 24;

export function drawBars(heights: readonly number[]): string {
  return heights
    .map((height) => BARS.charAt(height))
    .join('')
    .trimEnd();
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
  return drawBars(barsOf(cells));
}

/** Silence is blank. */
export function criterionSparkline(
  rules: Rules,
  observation: Observation,
  criterion: Criterion,
  width: number,
): string {
  return drawBars(criterionBars(rules, observation, criterion, width));
}
