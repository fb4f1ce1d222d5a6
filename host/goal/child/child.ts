// Runs a child of another run. Subagents, team members, the observer and workflow steps all use this.
import type { Run } from '../../ledger/run.ts';
import { loadRun } from '../../ledger/store.ts';
import type { Budget, Goal } from '../goal.ts';
import { pursueGoal, resumeGoal } from '../pursue.ts';
import { hasTerms, loadTerms } from '../terms.ts';
import { prepareChild, resultOf, runReporter } from './setup.ts';
import type { ChildOptions, ChildResult, ChildSpec, Parent } from './setup.ts';

/** What the user protected for the parent's acceptance is sealed for the child's as well. */
function goalOf(parent: Run, { task, acceptance = {}, device }: ChildSpec, budget: Budget): Goal {
  const inherited = hasTerms(parent.id) ? loadTerms(parent.id).goal : undefined;
  return {
    review: inherited?.review,
    ...acceptance,
    intent: task,
    budget,
    devices: acceptance.devices ?? (device === undefined ? undefined : [device]),
    protect: [...(inherited?.protect ?? []), ...(acceptance.protect ?? [])],
    unprotect: [...(inherited?.unprotect ?? []), ...(acceptance.unprotect ?? [])],
  };
}

/**
 * Starts or resumes the child. One that has already finished is returned as it is. Throws only for a spec that
 * cannot be run; an abort leaves the child `interrupted`.
 */
export async function runChild(parent: Parent, spec: ChildSpec, options: ChildOptions): Promise<ChildResult> {
  if (!spec.acceptance) return runReporter(parent, spec, options);
  const { id, agent, budget, stored, own } = prepareChild(parent, spec, options);
  if (stored) await resumeGoal(agent, id, { ...own, budget });
  else await pursueGoal(agent, goalOf(parent.run, spec, budget), own);
  return resultOf(loadRun(parent.run.workspace, id));
}
