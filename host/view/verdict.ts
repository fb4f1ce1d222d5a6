// The Expected / Observed / Result table, and what follows it.
import { harmless } from '../../shared/text.ts';
import { formatObserved } from '../check/definition/criterion-text.ts';
import { readMeasurement } from '../check/evidence/evidence.ts';
import { type BoardResult, type RoundResult, shortfallsOf } from '../check/round.ts';
import type { CriterionResult, Verdict } from '../ledger/record.ts';
import { criterionSparkline } from './sparkline.ts';
import { paint, type Style } from './colour.ts';
import { type Cell, formatTable } from './table.ts';

const COLOURS = { pass: 'green', fail: 'red', inconclusive: 'yellow' } as const satisfies Record<
  Verdict,
  Style
>;
const SPARK_WIDTH = 16;

/** PASS, FAIL or INCONCLUSIVE, in its colour. */
export function formatVerdict(verdict: Verdict): string {
  return paint(['bold', COLOURS[verdict]], verdict.toUpperCase());
}

export function formatCriteria(criteria: readonly CriterionResult[], sparklines: string[] = []): string {
  const isFleet = new Set(criteria.map(({ device }) => device)).size > 1;
  const rows = criteria.map((row, index): Cell[] => [
    ...(isFleet ? [row.device] : []),
    row.criterion,
    formatObserved(row),
    { text: row.result.toUpperCase(), style: COLOURS[row.result] },
    { text: row.source, style: 'dim' },
    sparklines[index] ?? '',
  ]);
  return formatTable([...(isFleet ? ['Device'] : []), 'Expected', 'Observed', 'Result', 'Source'], rows);
}

function sparklinesOf(runDir: string, { evidence, criteria }: BoardResult): string[] {
  if (!evidence) return criteria.map(() => '');
  const measurement = readMeasurement(runDir, evidence);
  const { rules } = measurement;
  return rules.criteria.map((criterion) => criterionSparkline(rules, measurement, criterion, SPARK_WIDTH));
}

/** The table, then why each board fell short, less a reason that the caller prints beside the verdict. */
export function formatRound(runDir: string, { boards, criteria, reason }: RoundResult): string {
  const explanations = boards.flatMap((board) => {
    const lines = shortfallsOf(board).filter((text) => text !== reason);
    const title = boards.length > 1 && lines.length > 0 ? [paint('bold', board.device)] : [];
    return lines.length > 0 ? [[...title, ...lines.map(harmless)].join('\n')] : [];
  });
  const sparklines = boards.flatMap((board) => sparklinesOf(runDir, board));
  const wasMeasured = boards.length > 1 || boards.some(({ evidence }) => evidence);
  return [...(wasMeasured ? [formatCriteria(criteria, sparklines)] : []), ...explanations].join('\n\n');
}
