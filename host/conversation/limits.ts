// The limits that the user put on a run, kept in its log so that a resume does not silently lift them.
import { lastEntry, type Entry } from '../ledger/events.ts';
import type { RunLimits } from '../ledger/events/conversation.ts';
import type { Run } from '../ledger/run.ts';
import type { Policy } from '../policy/policy.ts';

const NONE: RunLimits = { mode: 'full', confinement: 'none', deny: [] };

export function limitsIn(entries: readonly Entry[]): RunLimits {
  return lastEntry(entries, 'limits_set')?.limits ?? NONE;
}

/** The limits of this policy, unless the run's log holds them already. A child's come from its parent. */
export function newLimits(
  run: Run,
  { mode, confinement, deniedByCaller = [] }: Policy,
): RunLimits | undefined {
  const limits = { mode, confinement, deny: [...deniedByCaller] };
  const isKnown = JSON.stringify(limits) === JSON.stringify(limitsIn(run.entries));
  return isKnown || run.record.parentId !== null ? undefined : limits;
}

export function keepLimits(run: Run, policy: Policy): void {
  const limits = newLimits(run, policy);
  if (limits) run.append({ type: 'limits_set', limits });
}
