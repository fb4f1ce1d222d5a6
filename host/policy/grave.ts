// The commands that mode auto never puts to its approver, though no rule or fixed limit may ask about them.
import type { Decision } from './decision.ts';
import { hazardsOf } from './hazards/steps.ts';
import { guardLab, mayShip } from './lab.ts';
import { readArguments, readLeadingOptions } from './shell/options.ts';
import { isThisMachine, type Step } from './shell/step.ts';

const CHANGES_USER = /^(sudo|sudoedit|doas|pkexec|run0|su|runuser)$/;
/** Git takes the start of a long option for the whole. */
const OVERWRITES = /^(-[fd]$|--(for|de|m|pru))/;

/** A forced push, or one that deletes a branch. */
function mayLoseCommits({ program, words }: Step): boolean {
  if (program !== 'git') return false;
  const [action, ...args] = readLeadingOptions(
    words.slice(1),
    '-C -c --git-dir --work-tree --namespace',
  ).operands;
  if (action !== 'push') return false;
  const { options, operands } = readArguments(args, '-o --push-option');
  return (
    [...options.keys()].some((name) => OVERWRITES.test(name)) || operands.some((ref) => /^[+:]./.test(ref))
  );
}

/** The host may be a robot too, and a board may switch another's power. So the place makes no difference. */
const isGrave = (step: Step): boolean =>
  hazardsOf(step).length > 0 || guardLab(step) !== undefined || mayShip(step) || mayLoseCommits(step);

/** Root is everyday work on a board, and not on the user's own machine. */
const changesUserHere = ({ program, remote }: Step, device: string): boolean =>
  CHANGES_USER.test(program) && isThisMachine(remote ?? device);

/** `device` is where the steps begin. */
export function keepGraveForUser(decision: Decision, steps: Step[], device = 'local'): Decision {
  const { isForApprover, ...usersOwn } = decision;
  return isForApprover && steps.some((step) => isGrave(step) || changesUserHere(step, device))
    ? usersOwn
    : decision;
}
