// What was judged, and how a run ended.
import { formatObserved } from '../../check/definition/criterion-text.ts';
import type { CriterionResult, Outcome, RunRecord, Verdict } from '../../ledger/record.ts';
import { visibleWidth } from '../pi.ts';
import type { Block } from '../screen.ts';
import { dim, tint } from '../../view/colour.ts';
import { clean, cut, DOT, flat, hang, pad, spread } from './layout.ts';

const COLOURS = { pass: 'green', fail: 'red', inconclusive: 'yellow' } as const;
const MARKS = { pass: '✓', fail: '✗', inconclusive: '?' };
const KINDS: Partial<Record<RunRecord['kind'], string>> = { task: 'goal' };

export const markOf = (verdict: Verdict): string => tint(COLOURS[verdict], MARKS[verdict]);

/** A row for each criterion, with the figure and who supplied it. */
export function criteriaView(criteria: CriterionResult[]): Block {
  const isFleet = new Set(criteria.map(({ device }) => device)).size > 1;
  const rows = criteria.map((row) => ({
    lead: `  ${markOf(row.result)} `,
    expected: flat(isFleet ? `${row.device}: ${row.criterion}` : row.criterion),
    observed: row.observed === null ? dim('no figure') : tint(COLOURS[row.result], flat(formatObserved(row))),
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

type Ending = Pick<RunRecord, 'status' | 'verdict'> & { authority?: RunRecord['authority'] };

/** PASS never stands alone where the model chose what would judge it. */
export function resultWord({ verdict, status, authority }: Ending): string {
  if (verdict === null || status === 'blocked')
    return tint(status === 'completed' ? 'dim' : 'yellow', status);
  const whose = verdict === 'pass' && authority && authority !== 'user' ? ` (${authority})` : '';
  return tint(['bold', COLOURS[verdict]], verdict.toUpperCase() + whose);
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

const CHAT_WORDS = {
  completed: 'Completed',
  verify_failed: 'Verify failed',
  unverified: 'Unverified',
  blocked: 'Blocked',
  incomplete: 'Incomplete',
  interrupted: 'Interrupted',
};

/** In the words of a headless answer's last line. */
export function outcomeView({ status, verdict, reason }: Outcome): Block {
  const word = tint(COLOURS[verdict ?? 'inconclusive'], `${CHAT_WORDS[status]}:`);
  return (width) => hang('  ', `${word} ${dim(clean(reason))}`, width);
}
