// The tables of a repeat, a sweep or a comparison. Each format adds only its own markup.
import { harmless, plural } from '../../shared/text.ts';
import { criterionFor } from '../check/compare/objective.ts';
import { stepsOf } from '../check/compare/steps.ts';
import { formatChange, formatInterval } from '../check/compare/text.ts';
import { formatFigure, formatObserved } from '../check/definition/criterion-text.ts';
import type { PlanResult } from '../check/plan/outcome.ts';
import { describeSet, type MeasuredVariant } from '../check/plan/variants.ts';
import type { RoundResult } from '../check/round.ts';
import type { Entry } from '../ledger/events.ts';
import type { ComparedFigure } from '../ledger/record.ts';
import { paint, type Style } from './colour.ts';
import { oneLine } from './line.ts';
import { type Cell, formatTable } from './table.ts';

export interface PlanTable {
  title: string;
  header: string[];
  /** The column headed `Result` holds a word of `RESULT_COLOURS`. */
  rows: string[][];
}

const RESULT_COLOURS: Record<string, Style> = {
  PASS: 'green',
  BETTER: 'green',
  FAIL: 'red',
  WORSE: 'red',
  INCONCLUSIVE: 'yellow',
  UNSURE: 'yellow',
};
const BAR_WIDTH = 20;
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

const figure = (value: number | null, unit: string): string =>
  value === null ? '-' : formatFigure(value, unit);

function comparisonTable(title: string, figures: ComparedFigure[]): PlanTable {
  const isFleet = new Set(figures.map(({ device }) => device)).size > 1;
  const header = [
    ...(isFleet ? ['Device'] : []),
    'Figure',
    'Baseline',
    'Now',
    'Change',
    '95% interval',
    'Result',
  ];
  const rows = figures.map((row) => [
    ...(isFleet ? [row.device] : []),
    row.metric,
    figure(row.baseline, row.unit),
    figure(row.observed, row.unit),
    formatChange(row.change),
    formatInterval(row),
    row.result.toUpperCase(),
  ]);
  return { title, header, rows };
}

function repeatTable(rounds: RoundResult[]): PlanTable {
  const { devices = [], check } = rounds[0]?.round ?? {};
  const isFleet = devices.length > 1;
  const rows = rounds.flatMap(({ boards }, index) =>
    boards.map(({ device, criteria, verdict }) => [
      String(index + 1),
      ...(isFleet ? [device] : []),
      ...criteria.map(formatObserved),
      verdict.toUpperCase(),
    ]),
  );
  return {
    title: 'Repeats',
    header: ['Run', ...(isFleet ? ['Device'] : []), ...(check?.expect ?? []), 'Result'],
    rows,
  };
}

function whyOf({ best, verdict, rounds }: MeasuredVariant): string {
  if (verdict === 'pass') return best ? 'best' : '';
  const unmet = rounds.flatMap(({ criteria }) => criteria).filter(({ result }) => result !== 'pass');
  const [first] = unmet;
  if (first && first.observed !== null) return `${first.criterion}: ${formatObserved(first)}`;
  return oneLine(rounds.find((round) => round.verdict !== 'pass')?.reason ?? 'Not measured.', 60);
}

export function planTable({ plan, variants, comparison }: PlanResult, entries: readonly Entry[]): PlanTable {
  if (plan.kind === 'repeat') return repeatTable(stepsOf(entries, plan.kind));
  if (plan.kind === 'baseline') {
    const runs = plural(comparison?.candidate.length ?? 0, 'run');
    const title = `Against ${plan.label}, ${plan.stored ? `with ${runs} now` : `after ${runs} of each`}`;
    return comparisonTable(title, comparison?.rows ?? []);
  }
  const { objective, repeat } = plan;
  const unit = objective ? criterionFor(objective).unit : '';
  const range = (values: number[]): string =>
    values.length > 1 ? `${formatFigure(Math.min(...values))} to ${formatFigure(Math.max(...values))}` : '-';
  const columns = objective ? [objective.metric, ...(repeat > 1 ? ['Range'] : [])] : [];
  const rows = variants.map((variant) => [
    describeSet(variant.set),
    ...[figure(variant.value, unit), range(variant.values)].slice(0, columns.length),
    variant.verdict.toUpperCase(),
    whyOf(variant),
  ]);
  return { title: 'Variants', header: ['Variant', ...columns, 'Result', ''], rows };
}

/** Bars stand on zero, so that a small difference looks small. */
function barsOf(variants: MeasuredVariant[]): Cell[] {
  const sizes = variants.map(({ value }) => Math.abs(value ?? 0));
  return variants.map(({ verdict, best }, index) => {
    const eighths = Math.round(((sizes[index] ?? 0) / (Math.max(...sizes) || 1)) * BAR_WIDTH * 8);
    const text = '█'.repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8];
    return { text, style: best ? 'green' : verdict === 'pass' ? 'reset' : 'dim' };
  });
}

/** The table, with a bar for each variant, and the remarks on it. */
export function formatPlan(result: PlanResult, entries: readonly Entry[]): string {
  const { title, header, rows } = planTable(result, entries);
  const at = header.lastIndexOf('Result');
  const bars = barsOf(result.variants);
  const cells = rows.map((row, index): Cell[] => {
    const text = row[at] ?? '';
    return row.flatMap((cell, column) =>
      column === at
        ? [...bars.slice(index, index + 1), { text, style: RESULT_COLOURS[text] ?? 'reset' }]
        : [cell],
    );
  });
  return [
    ...(result.comparison ? [paint('bold', harmless(title))] : []),
    formatTable(bars.length > 0 ? header.toSpliced(at, 0, '') : header, cells),
    ...result.remarks.map((remark) => paint('dim', harmless(remark))),
  ].join('\n');
}
