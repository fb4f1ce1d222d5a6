import type { Command } from 'commander';
import { addAgentFlags } from '../../app/commands/agent-flags.ts';
import { addBudgetFlags, addReviewFlag, addSealFlags } from '../../app/commands/budget-flags.ts';
import { duration, once, repeated, wholeNumber } from '../../app/commands/flags.ts';
import { goalCommand, type GoalFlags } from '../../app/commands/goal.ts';
import { goalFrontEnd } from '../goals/front-end.ts';

const DEFAULT_ITERATIONS = 10;

const EXAMPLES = `
Examples:
  moss loop --until "npm test" "mend the next failing test" --max 20
  moss loop --until "make check" "keep the build green" --watch src --max-duration 2h`;

function loop(
  prompt: string,
  flags: GoalFlags & { until: string; every?: number; watch?: string[] },
): Promise<void> {
  const { until: accept, every: everyMs, watch, max = DEFAULT_ITERATIONS } = flags;
  return goalCommand(prompt, { ...flags, accept, max, loop: { everyMs, watch } }, goalFrontEnd(flags));
}

export function define(command: Command): void {
  command
    .description('Give the model a prompt again and again, until a command passes.')
    .argument('<prompt>', 'what to do in each iteration')
    .requiredOption('--until <command>', 'runs first, and after each iteration; exit 0 ends the loop', once)
    .option('--max <n>', `iterations at most (default: ${DEFAULT_ITERATIONS})`, wholeNumber(1))
    .option('--every <time>', 'wait this long between iterations', duration)
    .option('--watch <path>', 'wait for a change in this file or folder (repeatable)', repeated)
    .option('--device <id>', "the board for the model's device tools")
    .option('--json', 'print the run record');
  addBudgetFlags(addReviewFlag(addSealFlags(command)));
  addAgentFlags(command.optionsGroup('Model and permissions:')).addHelpText('after', EXAMPLES).action(loop);
}
