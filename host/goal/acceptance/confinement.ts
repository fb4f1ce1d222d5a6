// How the user's own commands are confined while they run what a model wrote.
import { confineHostBuilds } from '../../check/measure/host-build.ts';
import type { ToolContext } from '../../conversation/tool.ts';
import type { Run } from '../../ledger/run.ts';
import { confinementOf, type Policy } from '../../policy/policy.ts';
import { confinedShell } from '../../tools/shell/host-build.ts';
import type { Terms } from '../terms.ts';

/** Code that the model wrote in a sandbox also runs in one. If it could not write, the code is the user's own. */
export function placeOfAcceptance(
  { goal, seals }: Terms,
  policy: Policy,
): Pick<ToolContext, 'workspace' | 'confinement'> {
  const limit = confinementOf(policy);
  return {
    workspace: seals.workspace,
    confinement: limit === 'read-only' && goal.author !== 'model' ? 'none' : limit,
  };
}

export function confineBuilds(run: Run, terms: Terms, policy: Policy): void {
  confineHostBuilds(run, confinedShell(placeOfAcceptance(terms, policy)));
}
