// Each figure of a goal before the model's work and after it.
import type { Check } from '../../../shared/check/check.ts';
import { USAGE_METRICS } from '../../../shared/parsers/metrics.ts';
import { formatFigure } from '../../check/definition/criterion-text.ts';
import { parseCriterion } from '../../check/definition/criterion.ts';
import { labelOfFigures } from '../../check/judge/figures.ts';
import { entriesOf, type Entry, type EntryOf } from '../../ledger/events.ts';
import type { MetricFigures } from '../../ledger/record.ts';

/** `same:` compares these frame by frame. Their means are of other frames each time, and would look like a change. */
const isResult = ({ same, expect }: Check, metric: string): boolean =>
  (same?.metrics ?? []).some((name) => name.toLowerCase() === metric) &&
  !expect.some((text) => parseCriterion(text).metric === metric);

const figuresOf = (
  entries: readonly Entry[],
  started: EntryOf<'round_started'> | undefined,
): MetricFigures[] =>
  entriesOf(entries, 'measurement_judged')
    .filter((entry) => entry.round === started?.round)
    .flatMap(({ figures = [] }) => figures)
    .filter(({ source, metric }) => source !== 'board' || !USAGE_METRICS.has(metric))
    .filter(({ metric }) => started && !isResult(started.check, metric));

/** Such as `fps 7.1 → 16.2`, by the mean. The workload's come first. Before is what was measured before the first turn. */
export function beforeAndAfter(entries: readonly Entry[]): string[] {
  const firstTurn = entries.findIndex(({ type }) => type === 'turn');
  if (firstTurn === -1) return [];
  const rounds = (part: readonly Entry[]): EntryOf<'round_started'>[] =>
    entriesOf(part, 'round_started').filter(({ definedBy }) => definedBy === 'user');
  const before = figuresOf(entries, rounds(entries.slice(0, firstTurn))[0]);
  const after = figuresOf(
    entries,
    rounds(entries.slice(firstTurn)).findLast(({ step }) => !step?.isBaseline),
  );
  const isFleet = new Set(after.map(({ device }) => device)).size > 1;
  const nameOf = (row: MetricFigures): string => (isFleet ? `${row.device} ` : '') + labelOfFigures(row);
  const isTwin = (a: MetricFigures, b: MetricFigures): boolean =>
    a.device === b.device && a.source === b.source && labelOfFigures(a) === labelOfFigures(b);
  const shown = (row: MetricFigures | undefined): string =>
    row
      ? formatFigure(row.mean, row.unit === row.metric ? '' : row.unit) + (row.partial ? ' (cut short)' : '')
      : 'not measured';
  if (after.length === 0) return [];
  // A figure that is gone says as much as one that has changed.
  const gone = before.filter((row) => !after.some((other) => isTwin(row, other)));
  return [...after, ...gone]
    .toSorted((a, b) => Number(a.source === 'board') - Number(b.source === 'board'))
    .map(
      (row) =>
        `${nameOf(row)} ${[before, after].map((rows) => shown(rows.find((other) => isTwin(row, other)))).join(' → ')}`,
    );
}
