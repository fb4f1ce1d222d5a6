// What follows an attempt that did not pass. A pure decision.
import type { MossError } from '../../shared/error.ts';
import { plural } from '../../shared/text.ts';
import { lastTurn } from '../conversation/history.ts';
import { entriesOf, type Entry } from '../ledger/events.ts';
import type { Budget } from '../ledger/events/goal.ts';
import { resumeCommand } from '../ledger/fold.ts';
import { judged } from '../ledger/outcome.ts';
import type { Outcome, RunRecord } from '../ledger/record.ts';
import { exhaustion } from './budget.ts';
import type { AttemptResult } from './acceptance/finding.ts';

export type Diagnosis =
  | { event: 'repair_granted' | 'work_unfinished' }
  | { event: 'out_of_chances' | 'cannot_judge'; outcome: Outcome };

/** Whether a pause interrupted the model, which may then finish its turn. */
export function isWorkUnfinished(entries: readonly Entry[], isLoop: boolean): boolean {
  const lastIndexOf = (test: (entry: Entry) => boolean): number => entries.findLastIndex(test);
  const replied = lastIndexOf(({ type }) => type === 'turn');
  const granted = lastIndexOf((entry) => entry.type === 'phase' && entry.phase === 'repairing');
  if (granted > replied) return true;
  if (replied === -1) return !isLoop;
  // The model was waiting for its lanes, or has not heard how one ended.
  const ended = new Set(entriesOf(entries.slice(0, replied), 'lane_ended').map(({ childId }) => childId));
  if (entriesOf(entries, 'lane_assigned').some(({ childId }) => !ended.has(childId))) return true;
  const last = lastTurn(entries);
  if (!last) return true;
  const gaveUp = lastIndexOf((entry) => entry.type === 'run_ended' && entry.status === 'blocked') > replied;
  return !gaveUp && last.turn.message.toolCalls.length > 0;
}

/** The run can go on once the obstacle is gone. */
export function blockedBy(
  obstacle: MossError,
  { reason, authority }: AttemptResult,
  record: RunRecord,
): Outcome {
  const resume = resumeCommand(record);
  const next = obstacle.next === undefined ? resume : `${obstacle.next.replace(/\.$/, '')}; then ${resume}`;
  return {
    status: 'incomplete',
    verdict: 'inconclusive',
    exitCode: obstacle.exitCode,
    reason,
    next,
    authority,
  };
}

export function diagnose(
  found: AttemptResult,
  record: RunRecord,
  budget: Budget,
  isUnfinished: boolean,
): Diagnosis {
  const { verdict, reason, obstacle, authority } = found;
  const resume = resumeCommand(record);
  const unproven = { ...judged('inconclusive', reason), status: 'incomplete', authority } as const;
  if (obstacle) return { event: 'cannot_judge', outcome: blockedBy(obstacle, found, record) };
  if (found.isFinal) {
    return {
      event: 'out_of_chances',
      outcome: { ...judged(verdict, reason, `moss runs show ${record.runId}`), authority },
    };
  }
  if (!isUnfinished && record.repairs >= budget.maxRepairs) {
    const [flag, noun] = record.kind === 'loop' ? ['--max', 'iteration'] : ['--max-repairs', 'repair'];
    const after = record.repairs > 0 ? `After ${plural(record.repairs, noun)}: ` : '';
    const next = `${resume} ${flag} ${record.repairs + Math.max(budget.maxRepairs, 3)}`;
    return { event: 'out_of_chances', outcome: { ...judged(verdict, after + reason, next), authority } };
  }
  const spent = exhaustion(budget, record);
  if (!spent) return { event: isUnfinished ? 'work_unfinished' : 'repair_granted' };
  const next =
    spent.raise === undefined ? 'Start the goal again without that budget.' : `${resume} ${spent.raise}`;
  return { event: 'out_of_chances', outcome: { ...unproven, reason: `${spent.reason} ${reason}`, next } };
}
