// Whether two sets of runs differ. A run is one observation: the frames inside it are not independent.
import jStat from 'jstat';
import type { Better, ComparedFigure } from '../../ledger/record.ts';

export const DEFAULT_THRESHOLD_PERCENT = 5;
/** The chance that any interval of a comparison misses the true change. */
export const ERROR_RATE = 0.05;
/** After how many pairs the figures are looked at. Each is even, so that both builds went first equally often. */
export const LOOKS = [4, 6, 8, 12, 16, 20];

export interface Runs {
  baseline: readonly number[];
  candidate: readonly number[];
  /** The nth of each were measured side by side, so slow drift cancels in their difference. */
  isPaired: boolean;
}

export interface Question {
  better: Better;
  thresholdPercent: number;
  /** This interval's share of the error rate. */
  errorRate: number;
  /** No more runs will come. */
  isLast: boolean;
}

export type Difference = Omit<ComparedFigure, 'device' | 'metric' | 'unit'>;

/** Half the width of Student's interval for the difference of the means. One run on each side has none. */
function marginOf({ baseline, candidate, isPaired }: Runs, errorRate: number): number | undefined {
  const groups = isPaired
    ? [candidate.map((value, index) => value - (baseline[index] ?? NaN))]
    : [baseline, candidate];
  const total = (of: (group: readonly number[]) => number): number =>
    groups.reduce((sum, group) => sum + of(group), 0);
  const freedom = total(({ length }) => length - 1);
  if (freedom === 0) return undefined;
  const variance = (total((group) => jStat.sumsqerr(group)) / freedom) * total(({ length }) => 1 / length);
  return jStat.studentt.inv(1 - errorRate / 2, freedom) * Math.sqrt(variance);
}

function resultOf(changes: number[], { better, thresholdPercent, isLast }: Question): Difference['result'] {
  const gains = changes.map((change) => (better === 'higher' ? change : -change));
  const [least = NaN, gain = NaN, most = NaN] = gains.toSorted((a, b) => (a < b ? -1 : 1));
  const threshold = thresholdPercent / 100;
  if (gain < -threshold && most < 0) return 'worse';
  if (gain > threshold && least > 0) return 'better';
  // With a loss ruled out, more runs could still show a gain.
  return least >= -threshold && (most <= threshold || isLast) ? 'same' : 'unsure';
}

const shown = (value: number): number | null =>
  Number.isFinite(value) ? Number(value.toPrecision(6)) : null;

/** Both sides hold at least one run. Noise grows with a figure, so positive ones are compared by their ratio. */
export function differenceOf(runs: Runs, question: Question): Difference {
  const isRatio = [...runs.baseline, ...runs.candidate].every((value) => value > 0);
  const [scale, unscale] = isRatio ? [Math.log, Math.exp] : [Number, Number];
  const scaled = { ...runs, baseline: runs.baseline.map(scale), candidate: runs.candidate.map(scale) };
  const [before, after] = [jStat.mean(scaled.baseline), jStat.mean(scaled.candidate)];
  const margin = marginOf(scaled, question.errorRate);
  const changes = [-1, 0, 1].map((side) => {
    const difference = after - before + side * (margin ?? 0);
    // The last bits of a logarithm must not carry a change of exactly the threshold past it.
    const change = isRatio ? Math.expm1(difference) : difference && difference / Math.abs(before);
    return Number(change.toFixed(9));
  });
  const [low = null, change = null, high = null] = changes.map(shown);
  return {
    baseline: shown(unscale(before)),
    observed: shown(unscale(after)),
    change,
    ...(margin === undefined ? { low: null, high: null } : { low, high }),
    result: resultOf(changes, question),
  };
}

/** Each look at each figure is a chance to be wrong, so they share the error rate (Bonferroni). */
export const errorRateOf = (looks: number, figures: number): number => ERROR_RATE / (looks * figures);

/** One loss settles it, whatever the other figures would come to. */
export const isClear = (rows: readonly Pick<Difference, 'result'>[]): boolean =>
  rows.some(({ result }) => result === 'worse') || rows.every(({ result }) => result !== 'unsure');

const RANKED = ['worse', 'unsure', 'better'] as const;

export const overall = (rows: readonly Pick<Difference, 'result'>[]): Difference['result'] =>
  RANKED.find((word) => rows.some(({ result }) => result === word)) ?? 'same';
