// Where a goal or a check stands: a pure fold over its events.
import type { Entry } from '../ledger/events.ts';
import { type Phase, describeClause } from '../ledger/events/goal.ts';
import type { CriterionResult } from '../ledger/record.ts';
import type { Weighed } from './search.ts';

export interface Progress {
  title: string;
  /** Only a goal has one. */
  phase?: Phase;
  attempts: number;
  repairs: number;
  maxRepairs: number;
  command?: string;
  /** What must hold, in words. */
  criteria: string[];
  /** From the latest attempt. */
  results: CriterionResult[];
  /** Set where the goal is to improve a figure. */
  weighed?: Weighed[];
}

export const NO_PROGRESS: Progress = {
  title: '',
  attempts: 0,
  repairs: 0,
  maxRepairs: 0,
  criteria: [],
  results: [],
};

export function advance(progress: Progress, entry: Entry): Progress {
  switch (entry.type) {
    case 'run_started':
      return { ...NO_PROGRESS, title: entry.goal, command: entry.acceptanceCommand };
    case 'goal_set': {
      const criteria = [
        ...entry.criteria,
        ...(progress.command === undefined ? [] : [`${progress.command} exits 0`]),
        ...(entry.hasHoldout ? ['the holdout passes'] : []),
      ];
      const { maxRepairs } = entry.budget;
      const weighed = entry.objective && (progress.weighed ?? []);
      return {
        ...progress,
        maxRepairs,
        weighed,
        criteria: criteria.length > 0 ? criteria : progress.criteria,
      };
    }
    case 'contract_defined':
      return { ...progress, criteria: entry.clauses.map(describeClause) };
    case 'round_started':
      return progress.phase || entry.step?.of === 'untouched'
        ? progress
        : {
            ...progress,
            title: [entry.check.name, entry.step?.label ?? []].flat().join(': '),
            criteria: entry.check.expect,
          };
    case 'phase':
      return {
        ...progress,
        phase: entry.phase,
        repairs: progress.repairs + Number(entry.phase === 'repairing'),
      };
    case 'attempt_judged':
      return {
        ...progress,
        attempts: progress.attempts + Number(!entry.isConfirmation),
        results: entry.criteria,
      };
    case 'attempt_weighed':
      return { ...progress, weighed: [...(progress.weighed ?? []), entry] };
    default:
      return progress;
  }
}
