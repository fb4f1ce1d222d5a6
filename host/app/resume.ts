// Going on with a stored run. A check is collected by `resumeCheck`, and a conversation goes on in chat/.
import { refuse } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { lastUsed } from './sessions/store.ts';
import { resumeGoal, type ResumeOptions } from '../goal/pursue.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun } from '../ledger/store.ts';
import type { Context } from './context.ts';
import { awaitingHooks } from './verdict-hooks.ts';

export interface ResumeInput extends Pick<
  ResumeOptions,
  'budget' | 'reseal' | 'provider' | 'onConversation'
> {
  agent: Agent;
  id: string;
}

/** Goes on with a goal, a loop or a workflow, acceptance first, within the limits that it last ran under. */
export async function resumeTask(input: ResumeInput, context: Context): Promise<RunRecord> {
  const { agent, budget, reseal, provider, onConversation } = input;
  const { id, record, entries } = findRun(agent.workspace, input.id);
  if (record.kind === 'workflow' && provider) refuse('A workflow takes no verdict provider.');
  const resume =
    record.kind === 'workflow' ? (await import('../workflow/workflow.ts')).resumeWorkflow : resumeGoal;
  const limited = { ...agent, policy: agent.resumedPolicy?.(entries) ?? agent.policy };
  const options = { ...context, budget, reseal, provider, onConversation };
  return awaitingHooks(limited, (hooked) => resume(hooked, id, options));
}

/** The run that a reference names, or with none the one that was used last, of whatever kind. */
export function runToResume(workspace: string, reference?: string): RunRecord {
  const run =
    reference === undefined
      ? lastUsed(workspace, ['chat', 'task', 'loop', 'workflow', 'check', 'ship'])
      : findRun(workspace, reference);
  return run?.record ?? refuse(`${workspace} has nothing to resume yet.`, 'moss');
}
