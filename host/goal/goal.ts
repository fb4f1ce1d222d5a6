import type { Check } from '../../shared/check/check.ts';
import { refuse } from '../../shared/error.ts';
import type { Budget } from '../ledger/events/goal.ts';
import type { Objective } from '../ledger/events/plan.ts';
import type { ProviderMark } from './acceptance/provider.ts';

export type { Budget };

export const DEFAULT_BUDGET = { maxRepairs: 3, maxTurns: 200 } satisfies Budget;
export const DEFAULT_SEARCH_BUDGET = { ...DEFAULT_BUDGET, maxRepairs: 9 } satisfies Budget;
export const DEFAULT_COMMAND_TIMEOUT_MS = 30 * 60_000;

/** What to achieve, and how it is judged. With no `accept`, `check` or `provider`, the model defines the acceptance. */
export interface Goal {
  intent: string;
  /** A command that must exit 0. */
  accept?: string;
  /** Set where a model wrote `accept`, which then runs within that model's limits. */
  author?: 'model';
  /** Measured on each of `devices`, before `accept` runs. */
  check?: Check;
  /** A figure of the check to make as good as the budget allows. A pass then takes a confirmed gain too. */
  objective?: Objective;
  /** Judges after `accept`, and must pass too. The function itself is passed in the options. */
  provider?: ProviderMark;
  /** A command that must exit 0 afterwards, and that the model never sees. */
  holdout?: string;
  /** False: no reviewer reads the model's changes before a pass. */
  review?: boolean;
  /** For `accept`, `provider` and `holdout`. */
  commandTimeoutMs?: number;
  devices?: string[];
  canary?: number;
  concurrency?: number;
  protect?: string[];
  unprotect?: string[];
  budget?: Partial<Budget>;
  /** Makes it a loop: the acceptance runs first, and each repair is one iteration. */
  loop?: LoopWait;
}

/** What a loop waits for between iterations: whichever comes first. */
export interface LoopWait {
  everyMs?: number;
  watch?: string[];
}

export const hasOwnAcceptance = (goal: Goal): boolean =>
  goal.accept !== undefined || goal.check !== undefined || goal.provider !== undefined;

export function validateGoal(goal: Goal): void {
  if (goal.intent.trim() === '') refuse('The goal is empty.', 'Say what to do, in quotes.');
  // A shell takes an empty command, or a comment, for a success. An unset variable in CI must not pass.
  for (const [name, command] of Object.entries({ acceptance: goal.accept, holdout: goal.holdout })) {
    if (command?.replaceAll(/^\s*#.*$/gm, '').trim() === '') {
      refuse(
        `The ${name} command is empty, so it could never fail.`,
        'Give a command that exits 0 only on success.',
      );
    }
  }
  if ([...(goal.protect ?? []), ...(goal.unprotect ?? [])].some((glob) => /^\s*(!|$)/.test(glob))) {
    refuse(
      'A path to protect or release is empty, or starts with "!".',
      'Use --protect and --unprotect with plain globs.',
    );
  }
  if (goal.check?.attach) {
    refuse(
      'A check with "attach" cannot judge a goal: it measures what is running already, and not the work.',
      'Give the goal a check with "deploy" and "run". Its "before" can stop the service that holds the camera.',
    );
  }
  if (goal.check && !goal.devices?.length)
    refuse('The check has no device to run on.', 'Name one with --device.');
}
