import type { Command } from 'commander';
import { currentWorkspace } from '../../../shared/paths.ts';
import { addAgentFlags } from '../../app/commands/agent-flags.ts';
import { addResumeFlags } from '../../app/commands/budget-flags.ts';
import { refuseFlags } from '../../app/commands/flags.ts';
import { resumeCommand, type ResumeFlags } from '../../app/commands/goal.ts';
import { runToResume } from '../../app/resume.ts';
import { goalFrontEnd } from '../goals/front-end.ts';
import type { OtherFrontEnds } from '../program.ts';
import { chat } from './chat.ts';

const FOR_TASKS = [
  'reseal',
  'detach',
  'max',
  'maxRepairs',
  'maxAttempts',
  'maxTokens',
  'maxCost',
  'maxDuration',
];

async function resume(
  reference: string | undefined,
  flags: ResumeFlags,
  others: OtherFrontEnds,
): Promise<void> {
  const isLast = reference === undefined || reference.toLowerCase() === 'latest';
  const { runId, kind, status } = runToResume(currentWorkspace(), isLast ? undefined : reference);
  if (kind !== 'chat')
    return resumeCommand(isLast && status === 'completed' ? undefined : runId, flags, goalFrontEnd(flags));
  refuseFlags(flags, (name) => FOR_TASKS.includes(name), `Run ${runId} is a conversation`);
  return chat([], { ...flags, resume: runId }, others);
}

export function define(command: Command, others: OtherFrontEnds): void {
  command
    .description('Go on with a conversation, goal, check, shipment or workflow.')
    .argument('[id]', 'default: whichever was used last');
  addAgentFlags(addResumeFlags(command).optionsGroup('Model and permissions:')).action(
    (id: string | undefined, flags: ResumeFlags) => resume(id, flags, others),
  );
}
