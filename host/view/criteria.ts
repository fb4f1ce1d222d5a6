// The cells of a criteria table and the word for a run's result. Each format adds only its own markup.
import { formatObserved } from '../check/definition/criterion-text.ts';
import type { CriterionResult, RunRecord } from '../ledger/record.ts';

export const VERDICT_COLOURS = { pass: 'green', fail: 'red', inconclusive: 'yellow' } as const;

type Column = 'Device' | 'Expected' | 'Observed' | 'Source' | 'Result' | 'Why';

export const cellsOf = (row: CriterionResult): Record<Column, string> => ({
  Device: row.device,
  Expected: row.criterion,
  Observed: formatObserved(row),
  Source: row.source,
  Result: row.result.toUpperCase(),
  Why: row.reason,
});

export const spansBoards = (criteria: readonly CriterionResult[]): boolean =>
  new Set(criteria.map(({ device }) => device)).size > 1;

export type RunResult = Pick<RunRecord, 'status' | 'verdict'> &
  Partial<Pick<RunRecord, 'authority' | 'kind'>>;

/** Nobody gave a conversation an acceptance, so it keeps the word that it ended with, and gets no verdict's. */
export const shownVerdict = ({ kind, verdict }: RunResult): RunRecord['verdict'] =>
  kind === 'chat' ? null : verdict;

/** The verdict, or else the status. A PASS names who wrote the acceptance, unless the user did. */
export function resultLabel(result: RunResult): {
  text: string;
  colour?: (typeof VERDICT_COLOURS)[keyof typeof VERDICT_COLOURS];
} {
  const [{ status, authority }, verdict] = [result, shownVerdict(result)];
  if (verdict === null || status === 'blocked') return { text: status.replace('_', ' ') };
  const whose = verdict === 'pass' && authority && authority !== 'user' ? ` (${authority})` : '';
  return { text: verdict.toUpperCase() + whose, colour: VERDICT_COLOURS[verdict] };
}

/** What the last line of a chat's answer starts with. Scripts match these, so they are never translated. */
export const STATUS_WORDS = {
  completed: 'Completed',
  verify_failed: 'Verify failed',
  unverified: 'Unverified',
  blocked: 'Blocked',
  incomplete: 'Incomplete',
  interrupted: 'Incomplete',
  running: 'Incomplete',
};
