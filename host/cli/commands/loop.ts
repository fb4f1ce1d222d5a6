import type { Command } from 'commander';
import { handleOf } from '../../sdk/handle.ts';
import { validateGoal } from '../../goal/goal.ts';
import { addAgentFlags, openAgent, type AgentFlags } from '../agent-flags.ts';
import { duration, once, repeated, wholeNumber } from '../../app/commands/flags.ts';
import {
  addBudgetFlags,
  addSealFlags,
  budgetFrom,
  type BudgetFlags,
  type SealFlags,
} from '../../app/commands/budget-flags.ts';
import { reportGoal } from '../goal-report.ts';
import { watchedGoal } from '../goal-run.ts';

const DEFAULT_ITERATIONS = 10;

interface Flags extends AgentFlags, BudgetFlags, SealFlags {
  until: string;
  every?: number;
  watch?: string[];
  device?: string;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  moss loop --until "npm test" "mend the next failing test" --max 20
  moss loop --until "make check" "keep the build green" --watch src --max-duration 2h`;

async function loop(prompt: string, flags: Flags): Promise<void> {
  const { until: accept, device, protect, unprotect, every: everyMs, watch } = flags;
  validateGoal({ intent: prompt, accept, protect, unprotect });
  const agent = handleOf(await openAgent(flags, { mayAsk: !flags.json }));
  const budget = budgetFrom({ max: DEFAULT_ITERATIONS, ...flags });
  const terms = { accept, device, protect, unprotect, budget, loop: { everyMs, watch } };
  reportGoal(agent.workspace, await agent.goal(prompt, { ...watchedGoal(), ...terms }), flags);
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
  addBudgetFlags(addSealFlags(command));
  addAgentFlags(command.optionsGroup('Model and permissions:')).addHelpText('after', EXAMPLES).action(loop);
}
