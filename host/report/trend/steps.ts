// Where a row of figures moved to a new level and stayed there. Noise, a single odd run and a slow drift are no step.
import jStat from 'jstat';
import { percentile } from '../../check/judge/figure.ts';
import { sumOf } from '../../check/judge/series/series.ts';

export interface Levels {
  /** `at` is the first index of the new level. The levels are means, without the odd runs. */
  steps: { at: number; from: number; to: number }[];
  /** The last value is far from those before it. Only another run can show whether it is a step. */
  isLastOdd: boolean;
}

/** The chance that noise alone gets a step somewhere in the row. */
const ERROR_RATE = 0.005;
const SMALLEST_CHANGE = 0.02;
/** In standard deviations of the noise. */
const ODD = 4;
/** A level in the middle needs three runs: a busy board slows two in a row too often. */
const SHORTEST = { atEnd: 2, inside: 3 };

const meanOf = (values: number[]): number => jStat.mean(values);
const squaresOf = (values: number[]): number => jStat.sumsqerr(values);

/** From the differences between neighbours, of which a step spoils only one. */
function noiseOf(values: readonly number[]): number {
  const jumps = values.slice(1).map((value, index) => Math.abs(value - (values[index] ?? 0)));
  // For normal noise, the median jump is 0.954 standard deviations.
  return percentile(jumps, 50) / 0.954;
}

function isOdd(values: readonly number[], index: number, noise: number): boolean {
  const others =
    index === 0 ? [1, 2] : index === values.length - 1 ? [index - 1, index - 2] : [index - 1, index + 1];
  const value = values[index] ?? 0;
  const [a = 0, b = 0] = others.map((other) => value - (values[other] ?? value));
  return (
    a * b > 0 && Math.min(Math.abs(a), Math.abs(b)) > Math.max(ODD * noise, SMALLEST_CHANGE * Math.abs(value))
  );
}

/** The starts of the levels that fit best, where each further level costs `penalty` (optimal partitioning). */
function partition(values: number[], penalty: number): number[] {
  const best = [{ cost: 0, starts: Array.of<number>() }];
  for (let end = 1; end <= values.length; end++) {
    let found = { cost: Infinity, start: 0 };
    let [mean, squares] = [0, 0];
    for (let start = end - 1; start >= 0; start--) {
      const away = (values[start] ?? 0) - mean;
      mean += away / (end - start);
      squares += away * ((values[start] ?? 0) - mean);
      const shortest = start === 0 || end === values.length ? SHORTEST.atEnd : SHORTEST.inside;
      const cost = (best[start]?.cost ?? Infinity) + squares + penalty;
      if (end - start >= shortest && cost <= found.cost) found = { cost, start };
    }
    best.push({ cost: found.cost, starts: [...(best[found.start]?.starts ?? []), found.start] });
  }
  return best.at(-1)?.starts ?? [0];
}

/** Whether one straight line fits two levels as well as a step between them does. */
function isDrift(before: number[], after: number[]): boolean {
  const values = [...before, ...after];
  const places = values.map((_, index) => index - (values.length - 1) / 2);
  const explained =
    sumOf(places.map((place, index) => place * (values[index] ?? 0))) ** 2 / squaresOf(places);
  return squaresOf(values) - explained <= squaresOf(before) + squaresOf(after);
}

/** Student's t between two levels, as a multiple of what noise could give at any of `places` places. */
function strengthOf(before: number[], after: number[], places: number): number {
  const [from, to] = [meanOf(before), meanOf(after)];
  if (from === to || Math.abs(to - from) < SMALLEST_CHANGE * Math.abs(from) || isDrift(before, after))
    return 0;
  const freedom = before.length + after.length - 2;
  const variance = (squaresOf(before) + squaresOf(after)) / freedom;
  const t = Math.abs(to - from) / Math.sqrt(variance * (1 / before.length + 1 / after.length));
  return t / jStat.studentt.inv(1 - ERROR_RATE / places / 2, freedom);
}

export function levelsOf(all: readonly number[]): Levels {
  if (all.length < 2 * SHORTEST.atEnd) return { steps: [], isLastOdd: false };
  const noise = noiseOf(all);
  const kept = [...all.keys()].filter((index) => !isOdd(all, index, noise));
  const values = kept.map((index) => all[index] ?? 0);
  const starts = partition(values, 2 * noise ** 2 * Math.log(values.length) + Number.EPSILON);
  const level = (index: number): number[] => values.slice(starts[index], starts[index + 1]);
  // The weakest step goes first, since the levels on its two sides then count as one.
  for (;;) {
    const strengths = starts
      .slice(1)
      .map((_, index) => strengthOf(level(index), level(index + 1), values.length));
    const weakest = Math.min(...strengths);
    if (weakest >= 1) break;
    starts.splice(strengths.indexOf(weakest) + 1, 1);
  }
  const steps = starts.slice(1).map((start, index) => ({
    at: kept[start] ?? 0,
    from: meanOf(level(index)),
    to: meanOf(level(index + 1)),
  }));
  const last = level(starts.length - 1);
  const reach =
    jStat.studentt.inv(1 - ERROR_RATE, last.length - 1) * Math.sqrt(squaresOf(last) / (last.length - 1));
  const isFar = Math.abs((all.at(-1) ?? 0) - meanOf(last)) > reach;
  return { steps, isLastOdd: kept.at(-1) !== all.length - 1 && isFar };
}
