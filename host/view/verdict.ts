// The Expected / Observed / Result table, and what follows it.
import { harmless } from '../../shared/text.ts';
import { readMeasurement } from '../check/evidence/evidence.ts';
import { storedFigures } from '../check/evidence/figures.ts';
import { resultBars } from '../check/judge/series/bars.ts';
import { type BoardResult, type RoundResult, shortfallsOf } from '../check/round.ts';
import type { CriterionResult, Verdict } from '../ledger/record.ts';
import { drawBars } from './sparkline.ts';
import { paint } from './colour.ts';
import { type Cell, formatTable } from './table.ts';
import { cellsOf, spansBoards, VERDICT_COLOURS } from './criteria.ts';
import { formatFigures } from './figures.ts';
import { formatProfile } from './profile.ts';

/** PASS, FAIL or INCONCLUSIVE, in its colour. */
export function formatVerdict(verdict: Verdict): string {
  return paint(['bold', VERDICT_COLOURS[verdict]], verdict.toUpperCase());
}

export function formatCriteria(criteria: readonly CriterionResult[], sparklines: string[] = []): string {
  const isFleet = spansBoards(criteria);
  const rows = criteria.map((row, index): Cell[] => {
    const { Device, Expected, Observed, Result, Source } = cellsOf(row);
    const result: Cell = { text: Result, style: VERDICT_COLOURS[row.result] };
    return [
      ...(isFleet ? [Device] : []),
      Expected,
      Observed,
      result,
      { text: Source, style: 'dim' },
      sparklines[index] ?? '',
    ];
  });
  return formatTable([...(isFleet ? ['Device'] : []), 'Expected', 'Observed', 'Result', 'Source'], rows);
}

function sparklinesOf(runDir: string, { evidence, criteria }: BoardResult): string[] {
  if (!evidence) return criteria.map(() => '');
  return (evidence.bars ?? resultBars(readMeasurement(runDir, evidence))).map(drawBars);
}

/** The table, then why each board fell short, less a reason that the caller prints beside the verdict. */
export function formatRound(
  runDir: string,
  { boards, criteria, reason }: RoundResult,
  isBrief = true,
): string {
  const explanations = boards.flatMap((board) => {
    const lines = shortfallsOf(board).filter((text) => text !== reason);
    const title = boards.length > 1 && lines.length > 0 ? [paint('bold', board.device)] : [];
    return lines.length > 0 ? [[...title, ...lines.map(harmless)].join('\n')] : [];
  });
  const profiles = boards.flatMap(({ device, profile }) =>
    profile ? formatProfile(profile, boards.length > 1 ? device : undefined) : [],
  );
  // A fleet's figures would push its verdicts off the screen.
  const figures = (isBrief && boards.length > 1 ? [] : boards).flatMap(({ device, evidence }) =>
    evidence
      ? formatFigures(storedFigures(runDir, evidence), isBrief, boards.length > 1 ? device : undefined)
      : [],
  );
  const sparklines = boards.flatMap((board) => sparklinesOf(runDir, board));
  const wasMeasured = boards.length > 1 || boards.some(({ evidence }) => evidence);
  return [
    ...(wasMeasured ? [formatCriteria(criteria, sparklines)] : []),
    ...figures,
    ...explanations,
    ...profiles,
  ].join('\n\n');
}
