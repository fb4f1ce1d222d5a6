// What was judged, and how a run ended.
import type { CriterionResult, Outcome, RunRecord, Verdict } from '../../ledger/record.ts';
import { visibleWidth } from '../pi.ts';
import type { Block } from '../screen.ts';
import { dim, tint } from '../../view/colour.ts';
import { clean, cut, flat, hang, pad, spread } from './layout.ts';
import { DOT } from '../../view/line.ts';
import {
  cellsOf,
  resultLabel,
  type RunResult,
  spansBoards,
  STATUS_WORDS,
  VERDICT_COLOURS,
} from '../../view/criteria.ts';

const MARKS = { pass: '✓', fail: '✗', inconclusive: '?' };
const KINDS: Partial<Record<RunRecord['kind'], string>> = { task: 'goal' };

export const markOf = (verdict: Verdict): string => tint(VERDICT_COLOURS[verdict], MARKS[verdict]);

/** A row for each criterion, with the figure and who supplied it. */
export function criteriaView(criteria: CriterionResult[]): Block {
  const isFleet = spansBoards(criteria);
  const rows = criteria.map((row) => ({
    lead: `  ${markOf(row.result)} `,
    expected: flat(isFleet ? `${row.device}: ${row.criterion}` : row.criterion),
    observed:
      row.observed === null
        ? dim('no figure')
        : tint(VERDICT_COLOURS[row.result], flat(cellsOf(row).Observed)),
    source: row.observed === null ? '' : dim(row.source),
  }));
  const [left = 0, middle = 0] = (['expected', 'observed'] as const).map(
    (key) => Math.max(0, ...rows.map((row) => visibleWidth(row[key]))) + 3,
  );
  return (width) =>
    rows.flatMap(({ lead, expected, observed, source }) =>
      left + middle + 12 <= width
        ? lead + pad(expected, left) + pad(observed, middle) + source
        : [...hang(lead, expected, width), ...hang('      ', `${observed} ${source}`, width)],
    );
}

export function resultWord(result: RunResult): string {
  const { text, colour } = resultLabel(result);
  return tint(colour ? ['bold', colour] : result.status === 'completed' ? 'dim' : 'yellow', text);
}

export function ago(at: number): string {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

export const kindOf = ({ kind }: RunRecord): string => KINDS[kind] ?? kind;

export function runsView(records: RunRecord[]): Block {
  const column = Math.max(0, ...records.map((record) => visibleWidth(resultWord(record)))) + 2;
  const rows = records.map((record) => ({
    what: `  ${pad(resultWord(record), column)}${dim(kindOf(record))} ${flat(record.goal)}`,
    when: dim(`${ago(record.endedAt ?? record.startedAt)}${DOT}${record.runId.slice(-6)}`),
  }));
  return (width) =>
    rows.flatMap(({ what, when }) =>
      width < 60 ? [cut(what, width), cut(`    ${when}`, width)] : spread(what, when, width),
    );
}

const CHAT_WORDS = { ...STATUS_WORDS, interrupted: 'Interrupted' };

/** In the words of a headless answer's last line. */
export function outcomeView({ status, verdict, reason }: Outcome): Block {
  const word = tint(VERDICT_COLOURS[verdict ?? 'inconclusive'], `${CHAT_WORDS[status]}:`);
  return (width) => hang('  ', `${word} ${dim(clean(reason))}`, width);
}
