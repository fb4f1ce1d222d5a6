import type { Command } from 'commander';
import { addAgentFlags } from '../../agent-flags.ts';
import { addResumeFlags } from '../../../app/commands/budget-flags.ts';
import { resume } from '../../goal-run.ts';

export function define(command: Command): void {
  command
    .description("Go on with a paused task, or collect a detached check's verdict.")
    .argument('[id]', 'default: the latest that has not passed');
  addAgentFlags(addResumeFlags(command).optionsGroup('Model and permissions:')).action(resume);
}
