import type { Agent } from '../conversation/agent.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun } from '../ledger/store.ts';
import { resumeGoal, type ResumeOptions } from '../goal/pursue.ts';

/** Goes on with a goal, a loop or a workflow. */
export async function resumeTask(
  given: Agent,
  reference: string,
  options: ResumeOptions,
): Promise<RunRecord> {
  const { id, record, entries } = findRun(given.workspace, reference);
  const agent = { ...given, policy: given.resumedPolicy?.(entries) ?? given.policy };
  if (record.kind !== 'workflow') return resumeGoal(agent, id, options);
  const { resumeWorkflow } = await import('../workflow/workflow.ts');
  return resumeWorkflow(agent, id, options);
}
