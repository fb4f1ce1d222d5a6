import type { Command } from 'commander';
import { addAgentFlags } from '../../../app/commands/agent-flags.ts';
import { addResumeFlags } from '../../../app/commands/budget-flags.ts';
import { resumeCommand, type ResumeFlags } from '../../../app/commands/goal.ts';
import { goalFrontEnd } from '../../goals/front-end.ts';

export function define(command: Command): void {
  command
    .description("Go on with a paused task, or collect a detached check's verdict.")
    .argument('[id]', 'default: the latest that has not passed');
  addAgentFlags(addResumeFlags(command).optionsGroup('Model and permissions:')).action(
    (id: string | undefined, flags: ResumeFlags) => resumeCommand(id, flags, goalFrontEnd(flags)),
  );
}
