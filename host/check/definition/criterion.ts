// METRIC[SERIES][.STAT] OP VALUE[UNIT] [within P%] [for DURATION]
import { parseDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { FRAME } from '../../../shared/parsers/format.ts';
import { declaredUnit, METRIC_NAME, unitOf } from '../../../shared/parsers/metrics.ts';
import { scaleBetween, unitNamed, type Units, unitsLike } from '../../../shared/parsers/units.ts';
import { didYouMean } from '../../../shared/spelling.ts';

export const STATS = [
  'min',
  'max',
  'mean',
  'p50',
  'p90',
  'p95',
  'p99',
  'p99.9',
  'stddev',
  'slope',
  'last',
  'count',
] as const;
const OPERATORS = ['>=', '<=', '==', '!=', '>', '<'] as const;

export type Stat = (typeof STATS)[number];
export type Operator = (typeof OPERATORS)[number];

/** Plain data, so that it can be frozen in a log. */
export interface Criterion {
  /** As it was written, less spare spaces. */
  text: string;
  metric: string;
  series?: string;
  stat?: Stat;
  operator: Operator;
  /** In `unit`, which is the unit of the metric's samples. */
  value: number;
  unit: string;
  /** The value is the baseline's own figure, and NaN until that is known. */
  isBaseline?: boolean;
  withinPercent?: number;
  forMs?: number;
}

const LONGEST_CRITERION = 500;
const GRAMMAR = 'Write METRIC[.STAT] OP VALUE[UNIT] [within P%] [for DURATION], as in "fps >= 30 for 60s".';

/** For a metric of unknown unit these are taken at their word. Any other would need converting. */
const ASSUMED_UNITS = ['fps', 'Hz', 'ms', '%', '°C', 'MHz', 'MB'];
const PER_MINUTE = /\/min$/;

const SUBJECT = /^([^\s.[\]]+)(?: ?\[([^\]]+)\])?(?:\.([^\s[]*))?(?:\[([^\]]+)\])?$/;
const QUANTITY = /^([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?) ?([^\s\d.,]*)$/;

type Refuse = (problem: string, next?: string) => never;

/** Removes the noise of binary fractions: 30 less 2% is 29.4, not 29.400000000000002. */
export function tidy(value: number): number {
  return Number(value.toPrecision(12));
}

function readSubject(text: string, refuse: Refuse): Pick<Criterion, 'metric' | 'series' | 'stat'> {
  const [, name = '', before, statText, after] = SUBJECT.exec(text) ?? [];
  const metric = name.toLowerCase();
  if (!METRIC_NAME.test(metric) || (before && after)) refuse(`"${text}" is not the name of a metric.`);
  if (metric === FRAME) refuse('Frames are judged as fps.', 'Write fps for their rate, or fps.count.');
  const stat = STATS.find((known) => known === statText?.toLowerCase());
  if (statText !== undefined && !stat) {
    refuse(`There is no statistic "${statText}".${didYouMean(statText, STATS)}`, `Use ${STATS.join(', ')}.`);
  }
  const series = (before ?? after)?.trim();
  if (series === '') refuse('The brackets name no node or stream.');
  return { metric, ...(series && { series }), ...(stat && { stat }) };
}

/** The bound in the unit of the metric's samples. */
function readQuantity(
  text: string,
  metric: string,
  units: Units | undefined,
  refuse: Refuse,
): Pick<Criterion, 'value' | 'unit'> {
  const [, amount, written = ''] = QUANTITY.exec(text) ?? [];
  const value = Number(amount);
  if (!Number.isFinite(value * 1e4)) refuse(text ? `"${text}" is not a number.` : 'It has no value.');
  const [own, printed] = [unitOf(metric, units), declaredUnit(metric, units)];
  if (written === '') {
    if (value !== 0 && printed !== undefined && scaleBetween(printed, own) !== 1)
      refuse(`${amount} may be in ${printed} or in ${own}.`, `Write ${amount}${printed} or ${amount}${own}.`);
    return { value, unit: own };
  }
  const next =
    own === ''
      ? `Leave the unit out, or say what the metric is printed in: metrics: { ${metric}: { unit: … } }`
      : `Use ${unitsLike(own).join(', ').toLowerCase()}, or no unit.`;
  const unit = unitNamed(written) ?? refuse(`There is no unit "${written}".`, next);
  if (own === '') {
    // Guessing that a program prints ms, when it prints seconds, would pass what is 1000 times too slow.
    if (units && !ASSUMED_UNITS.includes(unit))
      refuse(`moss does not know this metric's unit, so it cannot convert ${written}.`, next);
    return { value, unit: unit === 'Hz' ? 'fps' : unit };
  }
  const scale =
    scaleBetween(unit, own) ?? refuse(`This metric is measured in ${own}, not in ${written}.`, next);
  return { value: tidy(value * scale), unit: own };
}

function readBound(
  text: string,
  { metric, stat }: Pick<Criterion, 'metric' | 'stat'>,
  units: Units | undefined,
  refuse: Refuse,
): Pick<Criterion, 'value' | 'unit' | 'isBaseline'> {
  if (text === 'baseline')
    return { value: NaN, unit: unitOfStat(unitOf(metric, units), stat), isBaseline: true };
  if (stat === 'count' && QUANTITY.exec(text)?.[2]) refuse('A count has no unit.');
  if (stat !== 'slope') return readQuantity(text, stat === 'count' ? '' : metric, units, refuse);
  const { value, unit } = readQuantity(text.replace(PER_MINUTE, ''), metric, units, refuse);
  return { value, unit: unitOfStat(unit, stat) };
}

/** The unit of a statistic of samples that are in `unit`. */
export function unitOfStat(unit: string, stat: Stat | undefined): string {
  return stat === 'count' ? '' : stat === 'slope' ? `${unit}/min` : unit;
}

function readClauses(clauses: string[], refuse: Refuse): Pick<Criterion, 'withinPercent' | 'forMs'> {
  const read: Pick<Criterion, 'withinPercent' | 'forMs'> = {};
  for (const clause of clauses) {
    if (clause.startsWith('within')) {
      const percent = Number(/^within (\d+(?:\.\d+)?|\.\d+) ?%$/.exec(clause)?.[1]);
      if (read.withinPercent !== undefined) refuse('It says "within" twice.');
      if (!(percent < 100)) refuse('"within" takes a percentage below 100.', 'Write it as in "within 2%".');
      read.withinPercent = percent;
    } else {
      const ms = parseDuration(clause.slice('for'.length));
      if (read.forMs !== undefined) refuse('It says "for" twice.');
      if (!ms || ms === Infinity)
        refuse('"for" takes a duration above 0.', 'Give its unit, as in "for 60s".');
      read.forMs = ms;
    }
  }
  return read;
}

/**
 * Throws a MossError that quotes the criterion and names what is wrong with it. Without its check's `units`, the
 * bound of an own metric is left as it was written, so the result is not fit to be judged.
 */
export function parseCriterion(written: string, units?: Units): Criterion {
  const text = written.trim().replaceAll(/\s+/g, ' ');
  const refuse: Refuse = (problem, next = GRAMMAR) => {
    throw new MossError(Exit.usage, `Cannot read the criterion "${text.slice(0, 80)}". ${problem}`, { next });
  };
  if (text.length > LONGEST_CRITERION) refuse(`It is longer than ${LONGEST_CRITERION} characters.`);
  // NFKC turns the full-width signs of a Chinese keyboard, and ℃, into plain ones.
  const plain = text.normalize('NFKC').replace('≥', '>=').replace('≤', '<=').replace('≠', '!=');
  const [, subjectText = '', sign = '', rest = ''] = /^([^<>=!]*)([<>=!]+)(.*)$/.exec(plain) ?? [];
  const operator =
    OPERATORS.find((known) => known === (sign === '=' ? '==' : sign)) ??
    refuse(sign ? `"${sign}" is not one of ${OPERATORS.join(' ')}.` : 'It compares nothing.');
  const subject = readSubject(subjectText.trim(), refuse);
  const [quantity = '', ...clauses] = rest
    .trim()
    .toLowerCase()
    .split(/ (?=(?:within|for)\b)/);
  const bound = readBound(quantity, subject, units, refuse);
  const criterion = { text, ...subject, operator, ...bound, ...readClauses(clauses, refuse) };
  if (operator === '!=' && criterion.withinPercent !== undefined) refuse('"within" does not go with !=.');
  return criterion;
}

/** The lowest and highest values that the criterion allows, with `within` applied. */
export function limitsOf({ operator, value, withinPercent = 0 }: Criterion): { low: number; high: number } {
  const slack = (Math.abs(value) * withinPercent) / 100;
  return {
    low: operator.startsWith('>') || operator === '==' ? tidy(value - slack) : -Infinity,
    high: operator.startsWith('<') || operator === '==' ? tidy(value + slack) : Infinity,
  };
}

/** How far a value is on the wrong side: above 0 it breaks the bound, and the highest is the worst. */
export function shortfallOf(criterion: Criterion): (observed: number) => number {
  const { low, high } = limitsOf(criterion);
  const { operator, value } = criterion;
  const touching = operator === '>=' || operator === '<=' || operator === '==' ? 0 : Number.MIN_VALUE;
  return (figure) => {
    // The limits are tidied, and a figure that equals the baseline's must not miss them by that.
    const observed = criterion.isBaseline ? tidy(figure) : figure;
    const distance =
      operator === '!=' ? -Math.abs(observed - value) : Math.max(low - observed, observed - high);
    return distance === 0 ? touching : distance;
  };
}
