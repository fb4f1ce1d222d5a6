// How the last run ended: for the first screen, the `Next:` line and the model.
import { formatObserved } from '../check/definition/criterion-text.ts';
import { loadInstructions } from '../conversation/instructions.ts';
import type { StoredRun } from '../ledger/store.ts';
import type { RunRecord } from '../ledger/record.ts';
import { inSession } from './views/next.ts';
import { kindOf } from './views/verdict.ts';

const MOST_TOLD = 20;
const LEAD = 'The last run here,';

function describeForModel(record: RunRecord): string {
  const { goal, status, verdict, reason, criteria } = record;
  const rows = criteria
    .slice(0, MOST_TOLD)
    .map((row) => `- ${row.device}: ${row.criterion}: ${row.result}, observed ${formatObserved(row)}`);
  const end = verdict === null ? status : verdict.toUpperCase();
  return [`${LEAD} the ${kindOf(record)} "${goal}", ended as ${end}: ${reason}`, ...rows].join('\n');
}

/** It takes the place of an earlier run that the model has not heard of yet. */
export function noteRun(notes: string[], record: RunRecord): void {
  notes.splice(0, Infinity, ...notes.filter((note) => !note.startsWith(LEAD)), describeForModel(record));
}

export function nextAfter({ record, entries }: StoredRun): string | undefined {
  const { kind, status, next, runId } = record;
  const isUnfinished = status === 'interrupted' || status === 'incomplete';
  if (kind === 'chat' && isUnfinished) return '/resume goes on with that conversation';
  if (kind !== 'chat' && next === `moss task resume ${runId}`) return '/goal resume';
  if (kind !== 'chat' && next !== null) return inSession(next);
  return entries.some(({ type }) => type === 'checkpoint') ? '/diff shows what changed' : undefined;
}

export function firstNext(workspace: string, last: StoredRun | undefined, hasModel: boolean): string {
  if (!hasModel) return '/setup chooses a model; /check needs none';
  return (
    (last && nextAfter(last)) ??
    (loadInstructions(workspace).length === 0
      ? '/init writes an AGENTS.md for this project'
      : 'ask anything, or set a /goal that a command or a board must prove')
  );
}
