import type { MossError } from '../../../shared/error.ts';
import type { Attendance } from '../../check/measure/measure.ts';
import type { User } from '../../conversation/hooks.ts';
import type { Authority, CriterionResult, Verdict } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import type { Policy } from '../../policy/policy.ts';
import type { VerdictProvider } from './provider.ts';
import type { Terms } from '../terms.ts';

/** What one judgement of the work goes by. */
export interface Attempt extends Pick<Attendance, 'signal' | 'prompt'> {
  run: Run;
  terms: Terms;
  /** An acceptance runs what the model wrote, so the model's limits bear on it. */
  policy: Policy;
  user?: User;
  provider?: VerdictProvider;
}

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
