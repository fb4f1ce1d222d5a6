import type { Agent } from '../conversation/agent.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun } from '../ledger/store.ts';
import { resumeGoal, type ResumeOptions } from './pursue.ts';

/** Goes on with a goal, a loop or a workflow. */
export async function resumeTask(
  agent: Agent,
  reference: string,
  options: ResumeOptions,
): Promise<RunRecord> {
  const { id, record } = findRun(agent.workspace, reference);
  if (record.kind !== 'workflow') return resumeGoal(agent, id, options);
  const { resumeWorkflow } = await import('./workflow/workflow.ts');
  return resumeWorkflow(agent, id, options);
}
