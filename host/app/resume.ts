// Going on with a stored run. A check is collected by `resumeCheck`, and a conversation goes on in chat/.
import { refuse } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { lastUsed } from './sessions/store.ts';
import { resumeGoal, type ResumeOptions } from '../goal/pursue.ts';
import { RUN_KINDS, type RunKind, type RunRecord } from '../ledger/record.ts';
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

const BEGUN_AGAIN: RunKind[] = ['review', 'evolve'];

/** The run that a reference names, or with none the one that was used last, of whatever kind. */
export function runToResume(workspace: string, reference?: string): RunRecord {
  if (reference !== undefined) return findRun(workspace, reference).record;
  const kinds = RUN_KINDS.filter((kind) => kind !== 'mcp' && !BEGUN_AGAIN.includes(kind));
  const last = lastUsed(workspace, [...kinds, ...BEGUN_AGAIN])?.record;
  // One of these that was cut short is what the user means, and older work must not start in its place.
  const isMeant =
    last && (!BEGUN_AGAIN.includes(last.kind) || ['interrupted', 'incomplete'].includes(last.status));
  const record = isMeant ? last : lastUsed(workspace, kinds)?.record;
  return record ?? refuse(`${workspace} has nothing to resume yet.`, 'moss');
}
