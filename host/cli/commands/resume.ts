import { realpathSync } from 'node:fs';
import type { Command } from 'commander';
import { Exit, MossError } from '../../../shared/error.ts';
import { lastUsed } from '../../conversation/sessions/store.ts';
import { findRun } from '../../ledger/store.ts';
import { addAgentFlags } from '../agent-flags.ts';
import { refuseFlags } from '../../app/commands/flags.ts';
import { addResumeFlags } from '../../app/commands/budget-flags.ts';
import { resume as resumeTask, type ResumeFlags } from '../goal-run.ts';
import { chat } from './chat.ts';

const FOR_TASKS = ['reseal', 'detach', 'max', 'maxRepairs', 'maxTokens', 'maxCost', 'maxDuration'];

async function resume(reference: string | undefined, flags: ResumeFlags): Promise<void> {
  const workspace = realpathSync(process.cwd());
  const isLast = reference === undefined || reference.toLowerCase() === 'latest';
  const run = isLast
    ? lastUsed(workspace, ['chat', 'task', 'loop', 'workflow', 'check'])
    : findRun(workspace, reference);
  if (!run) throw new MossError(Exit.usage, `${workspace} has nothing to resume yet.`, { next: 'moss' });
  if (run.record.kind !== 'chat')
    return resumeTask(isLast && run.record.status === 'completed' ? undefined : run.id, flags);
  refuseFlags(flags, (name) => FOR_TASKS.includes(name), `Run ${run.id} is a conversation`);
  return chat([], { ...flags, resume: run.id });
}

export function define(command: Command): void {
  command
    .description('Go on with a conversation, goal, check or workflow.')
    .argument('[id]', 'default: whichever was used last');
  addAgentFlags(addResumeFlags(command).optionsGroup('Model and permissions:')).action(resume);
}
