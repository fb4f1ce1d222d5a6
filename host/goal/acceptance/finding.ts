import type { MossError } from '../../../shared/error.ts';
import type { RoundControls } from '../../check/measure/measure.ts';
import type { Agent } from '../../conversation/agent.ts';
import type { User } from '../../conversation/hooks.ts';
import type { Authority, CriterionResult, Verdict } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import type { Policy } from '../../policy/policy.ts';
import type { VerdictProvider } from './provider.ts';
import type { Terms } from '../terms.ts';

/** The inputs of one attempt, which is one judgement of the work. */
export interface Attempt extends Pick<RoundControls, 'signal' | 'prompt'> {
  run: Run;
  terms: Terms;
  /** The acceptance runs code that the model wrote, so the model's limits apply to it. */
  policy: Policy;
  user?: User;
  /** Whose model reviews the work before a pass. Without one, nobody does. */
  agent?: Agent;
  provider?: VerdictProvider;
  /** A pass of this one is not yet the goal's, so what a reader of the verdict should know can wait. */
  isTrial?: boolean;
  /** The best attempt is judged once more. */
  isConfirmation?: boolean;
}

/** What one judgement of the work found. */
export interface AttemptResult {
  verdict: Verdict;
  /** One or two sentences, for the user. */
  reason: string;
  /** What fell short, with its figures or output, for the model. */
  feedback: string;
  criteria: CriterionResult[];
  authority: Authority;
  /** No repair may follow. */
  isFinal?: boolean;
  /** Set if something other than the work, such as an unreachable board, prevented a verdict. */
  obstacle?: MossError;
}

export function finding(verdict: Verdict, reason: string, rest: Partial<AttemptResult> = {}): AttemptResult {
  return { verdict, reason, feedback: reason, criteria: [], authority: 'user', ...rest };
}
