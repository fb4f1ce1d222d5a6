// METRIC[SERIES][.STAT] OP VALUE[UNIT] [within P%] [for DURATION]
import { parseDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { FRAME } from '../../../shared/parsers/format.ts';
import { METRIC_NAME, unitOf } from '../../../shared/parsers/metrics.ts';
import { didYouMean } from '../../../shared/spelling.ts';

export const STATS = ['min', 'max', 'mean', 'p50', 'p90', 'p95', 'p99', 'last', 'count'] as const;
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
  withinPercent?: number;
  forMs?: number;
}

const LONGEST_CRITERION = 500;
const GRAMMAR = 'Write METRIC[.STAT] OP VALUE[UNIT] [within P%] [for DURATION], as in "fps >= 30 for 60s".';

/** Each spelling, with the unit that samples are in and how many of those it is. */
const UNITS = new Map<string, [base: string, scale: number]>([
  ['fps', ['fps', 1]],
  ['hz', ['fps', 1]],
  ['ms', ['ms', 1]],
  ['us', ['ms', 0.001]],
  ['μs', ['ms', 0.001]],
  ['s', ['ms', 1000]],
  ['%', ['%', 1]],
  ['c', ['°C', 1]],
  ['°c', ['°C', 1]],
  ['mhz', ['MHz', 1]],
  ['ghz', ['MHz', 1000]],
  ['mb', ['MB', 1]],
  ['gb', ['MB', 1024]],
]);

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

function readQuantity(text: string, own: string, refuse: Refuse): Pick<Criterion, 'value' | 'unit'> {
  const [, amount, written = ''] = QUANTITY.exec(text) ?? [];
  if (!Number.isFinite(Number(amount) * 1e4))
    refuse(text ? `"${text}" is not a number.` : 'It has no value.');
  if (written === '') return { value: Number(amount), unit: own };
  const fitting = [...UNITS].filter(([, [base]]) => base === own).map(([name]) => name);
  const next = fitting.length > 0 ? `Use ${fitting.join(', ')}, or no unit.` : 'Leave the unit out.';
  const [unit, scale] = UNITS.get(written) ?? refuse(`There is no unit "${written}".`, next);
  if (own !== '' && unit !== own) refuse(`This metric is measured in ${own}, not in ${written}.`, next);
  // Guessing that a program prints ms, when it prints seconds, would pass what is 1000 times too slow.
  if (own === '' && scale !== 1) {
    refuse(`moss does not know this metric's unit, so it cannot convert ${written}.`, next);
  }
  return { value: tidy(Number(amount) * scale), unit };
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

/** Throws a MossError that quotes the criterion and names what is wrong with it. */
export function parseCriterion(written: string): Criterion {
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
  if (subject.stat === 'count' && QUANTITY.exec(quantity)?.[2]) refuse('A count has no unit.');
  const bound = readQuantity(quantity, subject.stat === 'count' ? '' : unitOf(subject.metric), refuse);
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
  return (observed) => {
    const distance =
      operator === '!=' ? -Math.abs(observed - value) : Math.max(low - observed, observed - high);
    return distance === 0 ? touching : distance;
  };
}
