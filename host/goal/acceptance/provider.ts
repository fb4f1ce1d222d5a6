// A verdict that a program supplies. It can be the acceptance, or one more hurdle after it; it overrules nothing.
import type { CriterionResult, Verdict } from '../../ledger/record.ts';

export interface VerdictContext {
  workspace: string;
  runId: string;
  /** The figures of the goal's check, which has just passed. Empty without one. */
  criteria: CriterionResult[];
  /** The files that this measurement captured. `path` is on the host. */
  captures: { device: string; name: string; path: string }[];
  signal: AbortSignal;
}

export interface SuppliedVerdict {
  verdict: Verdict;
  /** For the record. Unless it passed, the model is told it too. */
  reason: string;
}

export interface VerdictProvider {
  /** The record names it. */
  name: string;
  /** Globs of the workspace's files that it judges by, its own source among them. They are sealed. */
  protect?: string[];
  /** Called for each attempt that has passed the check and the acceptance command. A throw is no verdict. */
  judge(context: VerdictContext): SuppliedVerdict | Promise<SuppliedVerdict>;
}

/** What a goal's terms can keep of a function. */
export interface ProviderMark {
  name: string;
  /** Of its source text. */
  digest: string;
}
