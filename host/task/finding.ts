import type { MossError } from '../../shared/error.ts';
import type { Authority, CriterionResult, Verdict } from '../ledger/record.ts';

/** What one judgement of the work found. */
export interface Finding {
  verdict: Verdict;
  /** One or two sentences, for the user. */
  reason: string;
  /** What fell short, with its figures or output, for the model. */
  feedback: string;
  criteria: CriterionResult[];
  authority: Authority;
  /** No repair may follow. */
  isFinal?: boolean;
  /** The work could not be judged, through no fault of its own. */
  obstacle?: MossError;
}

export function finding(verdict: Verdict, reason: string, rest: Partial<Finding> = {}): Finding {
  return { verdict, reason, feedback: reason, criteria: [], authority: 'user', ...rest };
}
