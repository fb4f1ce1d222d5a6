// A verdict from the user's program. It is the acceptance, or an extra test after it. It cannot undo a failure.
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
  /** Stored in the run's record. The model is told it too, unless the verdict is a pass. */
  reason: string;
}

export interface VerdictProvider {
  /** Shown in the run's record. */
  name: string;
  /** Globs of the workspace's files that it judges by, its own source among them. They are sealed. */
  protect?: string[];
  /** Called for each attempt that has passed the check and the acceptance command. A throw is no verdict. */
  judge(context: VerdictContext): SuppliedVerdict | Promise<SuppliedVerdict>;
}

/** Identifies a provider in the stored terms, since a function cannot be stored. */
export interface ProviderMark {
  name: string;
  /** A hash of the provider's source text. */
  digest: string;
}
