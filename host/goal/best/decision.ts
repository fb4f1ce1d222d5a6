// The choices of a goal that looks for the best figure. All of them are pure.
import { plural } from '../../../shared/text.ts';
import type { Comparison } from '../../check/compare/comparison.ts';
import { describeChange } from '../../check/compare/text.ts';
import { type Entry, entriesOf, type EntryOf } from '../../ledger/events.ts';
import { type Budget, nameOfAttempt, UNTOUCHED } from '../../ledger/events/goal.ts';
import type { RunRecord } from '../../ledger/record.ts';
import type { AttemptResult } from '../acceptance/finding.ts';
import { exhaustion } from '../budget.ts';

/** After this many stops in a row with no change, the model is taken to have no more ideas. */
const MOST_IDLE = 2;

export interface Decision {
  isGain: boolean;
  /** In a word or two, for a plot. */
  label: string;
  reason: string;
}

type Measured = Pick<Comparison, 'rows' | 'result' | 'candidate' | 'problem'>;

const NO_GAIN = { worse: 'worse', same: 'no gain', unsure: 'within the noise' } as const;

/** A gain takes a pass, a pass of every later run too, and a figure that is better beyond the noise. */
export function decide(
  found: Pick<AttemptResult, 'verdict' | 'reason'>,
  comparison: Measured | undefined,
  rival: number,
): Decision {
  const refused = (label: string, reason: string): Decision => ({ isGain: false, label, reason });
  if (found.verdict !== 'pass' || !comparison) return refused('did not pass', found.reason);
  const { rows, result, candidate, problem } = comparison;
  const short = candidate.find(({ verdict }) => verdict !== 'pass');
  if (short) return refused('did not pass', `It passed once, but not in every run: ${short.reason}`);
  if (problem !== undefined) return refused('not compared', problem);
  const changes = rows.map((row) => describeChange(row, rows.length > 1)).join(', ');
  const figures = `${changes} against ${nameOfAttempt(rival)}, in ${plural(candidate.length, 'pair')} of runs`;
  if (result === 'better') return { isGain: true, label: 'kept', reason: `${figures}.` };
  return refused(NO_GAIN[result], `${figures}: ${NO_GAIN[result]}.`);
}

export interface Standing {
  /** The attempt that the next must beat. */
  best: number;
  weighed: EntryOf<'attempt_weighed'>[];
  /** How often in a row the model has stopped without a change. */
  idle: number;
  /** The log since the last decision. */
  since: readonly Entry[];
}

/** A gain that was not confirmed was undone, so a resumed search starts from the untouched files again. */
export function standingIn(entries: readonly Entry[]): Standing {
  const current = entries.slice(entries.findLastIndex(({ type }) => type === 'search_undone') + 1);
  const stops = current.filter(({ type }) => type === 'attempt_weighed' || type === 'attempt_skipped');
  const decided = entries.findLastIndex(({ type }) =>
    ['attempt_weighed', 'attempt_skipped', 'search_undone'].includes(type),
  );
  return {
    best: entriesOf(current, 'attempt_weighed').findLast(({ isKept }) => isKept)?.attempt ?? UNTOUCHED,
    weighed: entriesOf(entries, 'attempt_weighed'),
    idle: stops.length - 1 - stops.findLastIndex(({ type }) => type === 'attempt_weighed'),
    since: entries.slice(decided + 1),
  };
}

/** Why the model gets no further attempt, with the flag that would give it one. */
export function endOfSearch(
  { weighed, idle }: Pick<Standing, 'weighed' | 'idle'>,
  record: RunRecord,
  budget: Budget,
): { reason: string; raise?: string } | undefined {
  const most = budget.maxRepairs + 1;
  if (weighed.length >= most)
    return {
      reason: `The budget of ${plural(most, 'attempt')} is spent.`,
      raise: `--max-attempts ${2 * weighed.length}`,
    };
  return (
    exhaustion(budget, record) ??
    (idle >= MOST_IDLE ? { reason: 'The model made no further change.' } : undefined)
  );
}
