// A workflow's outcome, from those of its steps. Pure.
import { Exit } from '../../shared/error.ts';
import { plural } from '../../shared/text.ts';
import { resumeCommand } from '../ledger/fold.ts';
import { judged } from '../ledger/outcome.ts';
import type { Outcome, RunRecord, StepState } from '../ledger/record.ts';
import { exhaustion } from '../goal/budget.ts';
import type { Budget } from '../goal/goal.ts';
import { nameSome } from '../goal/seals/describe.ts';

const SHORTFALLS: StepState[] = ['failed', 'incomplete', 'blocked', 'unverified'];

/** A step's advice, such as a larger budget, is reworded for resuming the whole workflow. */
function nextFor(workflow: RunRecord, budget: Budget, child: RunRecord | undefined): string {
  const raise = exhaustion({ ...budget, maxTurns: undefined }, workflow)?.raise;
  if (raise !== undefined) return `${resumeCommand(workflow)} ${raise}`;
  return child?.next?.replace(child.runId, workflow.runId) ?? resumeCommand(workflow);
}

/** `children` are the records of the steps that have begun. */
export function outcomeOf(workflow: RunRecord, children: RunRecord[], budget: Budget): Outcome {
  const steps = workflow.steps ?? [];
  const inState = (state: StepState): typeof steps => steps.filter((step) => step.state === state);
  const childrenIn = (state: StepState): RunRecord[] =>
    children.filter(({ runId }) => inState(state).some((step) => step.runId === runId));
  const passed = inState('passed').length;
  const reason =
    [
      `${passed} of ${plural(steps.length, 'step')} passed`,
      ...SHORTFALLS.filter((state) => inState(state).length > 0).map(
        (state) => `${state}: ${nameSome(inState(state).map(({ id }) => id))}`,
      ),
    ].join('; ') + '.';
  const authority =
    (['model', 'program'] as const).find((weaker) => children.some((child) => child.authority === weaker)) ??
    'user';

  if (passed === steps.length) return { ...judged('pass', reason), authority };
  if (inState('failed').length > 0)
    return { ...judged('fail', reason, nextFor(workflow, budget, childrenIn('failed')[0])), authority };
  if (passed + inState('unverified').length === steps.length)
    return { ...judged('inconclusive', reason), authority };
  const cut = childrenIn('incomplete');
  const obstacle = cut.find(
    ({ exitCode }) => exitCode !== null && exitCode > Exit.failed && exitCode !== Exit.unproven,
  );
  return {
    ...judged('inconclusive', reason, nextFor(workflow, budget, obstacle ?? cut[0])),
    status: 'incomplete',
    exitCode: obstacle?.exitCode ?? Exit.unproven,
    authority,
  };
}
