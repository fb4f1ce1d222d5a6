// Where the user gave no acceptance, the model defines one. It is judged from the log alone.
import { isDeepStrictEqual } from 'node:util';
import { formatObserved } from '../../check/definition/criterion-text.ts';
import { entriesOf, type Entry, type EntryOf } from '../../ledger/events.ts';
import { type Clause, describeClause } from '../../ledger/events/goal.ts';
import type { CriterionResult, Verdict } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { finding, type AttemptResult } from './finding.ts';

type Evidence = EntryOf<'evidence_recorded'>;

const NO_CONTRACT = 'No acceptance was given, and the model defined none.';
const HOW_TO_DEFINE = 'Call task_define, then record_evidence. Without them the work stays unverified.';

export const contractOf = (entries: readonly Entry[]): Clause[] | undefined =>
  entriesOf(entries, 'contract_defined').at(-1)?.clauses;

/** The latest evidence for a metric. That of a clause which was replaced since does not count. */
function evidenceFor(clause: Clause, entries: readonly Entry[]): Evidence | undefined {
  const replaced = entries.findLastIndex(
    (entry) =>
      entry.type === 'contract_defined' && !entry.clauses.some((one) => isDeepStrictEqual(one, clause)),
  );
  const since = entries.slice(replaced + 1);
  const defined = since.findIndex(({ type }) => type === 'contract_defined');
  return entriesOf(since.slice(defined), 'evidence_recorded').findLast(
    ({ metric }) => metric === clause.metric,
  );
}

/** A clause that has passed or failed stays, or the model could trade it for one that its work meets. */
export function frozenClauses(entries: readonly Entry[]): Clause[] {
  const judged = entriesOf(entries, 'evidence_recorded').filter(({ verdict }) => verdict !== 'inconclusive');
  return (contractOf(entries) ?? []).filter((clause) =>
    judged.some(({ metric }) => metric === clause.metric),
  );
}

/** Whether the work is unchanged since this evidence. Files that later evidence wrote, such as a report, do not count. */
function isFresh(evidence: Evidence, entries: readonly Entry[], digest: string | undefined): boolean {
  const later = entries.slice(entries.indexOf(evidence) + 1);
  let expected = evidence.after;
  for (const { before, after } of entriesOf(later, 'evidence_recorded')) {
    if (before !== expected) return evidence.after !== undefined && evidence.after === digest;
    expected = after;
  }
  if (digest !== undefined) return expected === digest;
  // With no digest, any call at all may have changed something.
  return entriesOf(later, 'tool_started').every(({ name }) =>
    /^(record_evidence|task_acceptance)$/.test(name),
  );
}

export function staleMetrics(entries: readonly Entry[], digest: string | undefined): string[] {
  return (contractOf(entries) ?? []).flatMap((clause) => {
    const evidence = evidenceFor(clause, entries);
    return evidence && !isFresh(evidence, entries, digest) ? clause.metric : [];
  });
}

function standingOf(
  clause: Clause,
  entries: readonly Entry[],
  digest: string | undefined,
): [Verdict, string, CriterionResult[]?] {
  const evidence = evidenceFor(clause, entries);
  if (!evidence) return ['inconclusive', 'no evidence'];
  if (!isFresh(evidence, entries, digest)) return ['inconclusive', 'stale, since files changed afterwards'];
  const { verdict, reason, criteria = [] } = evidence;
  const figures = criteria.map((row) => `${row.criterion}: observed ${formatObserved(row)}`);
  return [verdict, [reason, ...figures].join('; '), criteria];
}

/** `digest` names the workspace as it is now. */
export function judgeContract({ entries }: Run, digest: string | undefined): AttemptResult {
  const clauses = contractOf(entries);
  if (!clauses) return finding('inconclusive', NO_CONTRACT, { feedback: HOW_TO_DEFINE, authority: 'model' });
  const rows = clauses.map((clause) => {
    const [verdict, why, criteria = []] = standingOf(clause, entries, digest);
    return { verdict, criteria, text: `${describeClause(clause)} (${why})` };
  });
  const verdict =
    (['fail', 'inconclusive'] as const).find((bad) => rows.some((row) => row.verdict === bad)) ?? 'pass';
  const decisive = rows.filter((row) => row.verdict === verdict).map(({ text }) => text);
  const isUnrecorded = clauses.some((clause) => !evidenceFor(clause, entries));
  const advice = isUnrecorded
    ? ['Call record_evidence once for each metric. moss renews it when you stop.']
    : [];
  return finding(verdict, `By the model's own contract. ${decisive.join('; ')}`, {
    authority: 'model',
    criteria: rows.flatMap(({ criteria }) => criteria),
    feedback: [...rows.map((row) => `${row.verdict.toUpperCase()} ${row.text}`), ...advice].join('\n'),
  });
}
