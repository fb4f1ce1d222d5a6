// Figures as people read them.
import type { CriterionResult } from '../../ledger/record.ts';
import { type Criterion, limitsOf, shortfallOf, tidy } from './criterion.ts';

function rounded(value: number, digits: number): number {
  return Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits));
}

function withUnit(value: number, unit: string): string {
  return unit === '' || unit === '%' ? `${value}${unit}` : `${value} ${unit}`;
}

export function formatFigure(value: number, unit = ''): string {
  return withUnit(rounded(value, 4), unit);
}

export function formatObserved({ observed, unit }: Pick<CriterionResult, 'observed' | 'unit'>): string {
  return observed === null ? '-' : withUnit(observed, unit);
}

/** Rounds to as few digits as keep the figure on its side of the bound: a failing 29.9996 must not read as 30. */
export function roundFor(criterion: Criterion, value: number): number {
  // This figure may become another run's bound.
  if (criterion.isBaseline) return tidy(value);
  const shortfall = shortfallOf(criterion);
  for (let digits = 4; digits < 12; digits++) {
    const short = rounded(value, digits);
    if (shortfall(short) > 0 === shortfall(value) > 0) return short;
  }
  return value;
}

/** Such as `at least 29.4 fps`. */
export function describeBound(criterion: Criterion): string {
  const { operator, value, unit } = criterion;
  const { low, high } = limitsOf(criterion);
  return {
    '>=': `at least ${withUnit(low, unit)}`,
    '>': `above ${withUnit(low, unit)}`,
    '<=': `at most ${withUnit(high, unit)}`,
    '<': `below ${withUnit(high, unit)}`,
    '==': low === high ? `exactly ${withUnit(value, unit)}` : `from ${low} to ${withUnit(high, unit)}`,
    '!=': `other than ${withUnit(value, unit)}`,
  }[operator];
}

const NEAR_MISS_PERCENT = 5;

/** For a near miss, the criterion that would have allowed it. There is no hidden tolerance. */
export function withinHint(criterion: Criterion, observed: number): string {
  const { text, operator, value, withinPercent, stat } = criterion;
  const missed = Math.floor(tidy((Math.abs(observed - value) / Math.abs(value)) * 100)) + 1;
  if (
    withinPercent !== undefined ||
    operator === '!=' ||
    stat === 'count' ||
    !(missed <= NEAR_MISS_PERCENT)
  ) {
    return '';
  }
  const relaxed = text.replace(/( for [^<>=]*)?$/i, ` within ${Math.max(2, missed)}%$1`);
  return ` That is a near miss, and there is no hidden tolerance. To allow it, write "${relaxed}".`;
}

/** A moment of the measured interval, such as `12.3s`. */
export function formatOffset(ms: number): string {
  return `${Number((ms / 1000).toFixed(1))}s`;
}
