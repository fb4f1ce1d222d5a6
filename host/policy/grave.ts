// The commands that mode auto never puts to its approver, though no rule or fixed limit may ask about them.
import type { Decision } from './decision.ts';
import { hazardsOf } from './hazards/steps.ts';
import { guardLab, mayShip } from './lab.ts';
import type { Step } from './shell/step.ts';

/** The host may be a robot too, and a board may switch another's power. So the place makes no difference. */
const isGrave = (step: Step): boolean =>
  hazardsOf(step).length > 0 || guardLab(step) !== undefined || mayShip(step);

export function keepGraveForUser(decision: Decision, steps: Step[]): Decision {
  const { isForApprover, ...usersOwn } = decision;
  return isForApprover && steps.some(isGrave) ? usersOwn : decision;
}
