// Where the user gave no acceptance, the model defines one. It is judged from the log alone.
import { entriesOf, type Entry, type EntryOf } from '../../ledger/events.ts';
import { type Clause, describeClause } from '../../ledger/events/goal.ts';
import type { Verdict } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { finding, type AttemptResult } from './finding.ts';

type Evidence = EntryOf<'evidence_recorded'>;

const NO_CONTRACT = 'No acceptance was given, and the model defined none.';
const HOW_TO_DEFINE = 'Call task_define, then record_evidence. Without them the work stays unverified.';

export const contractOf = (entries: readonly Entry[]): Clause[] | undefined =>
  entriesOf(entries, 'contract_defined')[0]?.clauses;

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

function standingOf(
  clause: Clause,
  entries: readonly Entry[],
  digest: string | undefined,
): [Verdict, string] {
  const evidence = entriesOf(entries, 'evidence_recorded').findLast(({ metric }) => metric === clause.metric);
  if (!evidence) return ['inconclusive', 'no evidence'];
  if (!isFresh(evidence, entries, digest)) return ['inconclusive', 'stale, since files changed afterwards'];
  return [evidence.verdict, evidence.reason];
}

/** `digest` names the workspace as it is now. */
export function judgeContract({ entries }: Run, digest: string | undefined): AttemptResult {
  const clauses = contractOf(entries);
  if (!clauses) return finding('inconclusive', NO_CONTRACT, { feedback: HOW_TO_DEFINE, authority: 'model' });
  const rows = clauses.map((clause) => {
    const [verdict, why] = standingOf(clause, entries, digest);
    return { verdict, text: `${describeClause(clause)} (${why})` };
  });
  const verdict =
    (['fail', 'inconclusive'] as const).find((bad) => rows.some((row) => row.verdict === bad)) ?? 'pass';
  const decisive = rows.filter((row) => row.verdict === verdict).map(({ text }) => text);
  const advice = verdict === 'pass' ? [] : ['Call record_evidence after your last change.'];
  return finding(verdict, `By the model's own contract. ${decisive.join('; ')}`, {
    authority: 'model',
    feedback: [...rows.map((row) => `${row.verdict.toUpperCase()} ${row.text}`), ...advice].join('\n'),
  });
}
