import type { Command } from 'commander';
import { addAgentFlags } from '../../agent-flags.ts';
import { wholeNumber } from '../../flags.ts';
import { addBudgetFlags, addRepairFlag } from '../../goal-flags.ts';
import { resume } from '../../goal-run.ts';

export function define(command: Command): void {
  command
    .description("Go on with a paused task, or collect a detached check's verdict.")
    .argument('[id]', 'default: the latest that has not passed')
    .option('--reseal', 'take the sealed files as they are now')
    .option('--detach', 'go on in the background')
    .option('--json', 'print the run record')
    .optionsGroup('New totals for its budgets:')
    .option('--max <n>', "a loop's iterations", wholeNumber(1));
  addBudgetFlags(addRepairFlag(command));
  addAgentFlags(command.optionsGroup('Model and permissions:')).action(resume);
}
