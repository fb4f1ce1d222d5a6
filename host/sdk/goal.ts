// Goals, workflows and their resumption, from a caller's options.
import * as z from 'zod';
import { LONGEST_TIMER_MS } from '../../shared/duration.ts';
import type { Agent } from '../conversation/agent.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun } from '../ledger/store.ts';
import { markOf } from '../goal/acceptance/ask-provider.ts';
import { type Goal, hasOwnAcceptance } from '../goal/goal.ts';
import { pursueGoal } from '../goal/pursue.ts';
import { resumeTask } from '../app/resume.ts';
import type { GoalOptions, ResumeOptions, WorkflowOptions } from './agent-types.ts';
import { boardsFor } from './boards.ts';
import { amount, BOARD_OPTIONS, budget, callback, label, pathIn, prompt, refuse } from './options.ts';
import { RUN_OPTIONS, texts, validate, validateOptions } from './options.ts';
import type { Attendance } from './running.ts';

const TERMS = { ...RUN_OPTIONS, prompt, budget };
const SEALING = { protect: texts, unprotect: texts, timeoutMs: amount.max(LONGEST_TIMER_MS) };
const provider = z.object({ name: label, protect: texts.optional(), judge: callback });

export async function startGoal(
  agent: Agent,
  intent: string,
  options: GoalOptions,
  attendance: Attendance,
): Promise<RunRecord> {
  const loop = z.strictObject({ everyMs: z.number().min(0), watch: texts }).partial();
  const judges = { check: z.unknown(), accept: z.string(), provider, holdout: z.string() };
  validate('goal(): intent', z.string(), intent);
  validateOptions(
    'goal()',
    { ...TERMS, ...SEALING, ...BOARD_OPTIONS, ...judges, selfJudged: z.boolean(), loop },
    options,
  );
  const { accept, holdout, unprotect, canary, concurrency, protect = [] } = options;
  const check =
    options.check === undefined
      ? undefined
      : (await import('./check-definition.ts')).checkFrom(options.check, agent.workspace);
  const goal: Goal = {
    intent,
    check,
    accept,
    provider: options.provider && markOf(options.provider),
    holdout,
    commandTimeoutMs: options.timeoutMs,
    devices: await boardsFor(options, check, attendance.signal),
    canary,
    concurrency,
    protect: [...protect, ...(options.provider?.protect ?? [])],
    unprotect,
    budget: options.budget,
    loop: options.loop,
  };
  // `accept: process.env.CHECK` with the variable unset must not leave the model to judge itself.
  if (!hasOwnAcceptance(goal) && !options.selfJudged)
    refuse('Nothing would judge this goal.', 'Give check, accept or provider, or set selfJudged: true.');
  return pursueGoal(agent, goal, { ...attendance, prompt: options.prompt, provider: options.provider });
}

export async function startWorkflow(
  agent: Agent,
  path: string,
  options: WorkflowOptions,
  attendance: Attendance,
): Promise<RunRecord> {
  validateOptions('workflow()', { ...TERMS, ...SEALING, device: z.string() }, options);
  const [{ loadPlan }, { runWorkflow }] = await Promise.all([
    import('../workflow/plan.ts'),
    import('../workflow/workflow.ts'),
  ]);
  const { device, protect, unprotect, timeoutMs: commandTimeoutMs } = options;
  const plan = await loadPlan(pathIn(agent.workspace, path), {
    device,
    protect,
    unprotect,
    commandTimeoutMs,
  });
  return runWorkflow(agent, plan, { ...attendance, prompt: options.prompt, budget: options.budget });
}

export async function resume(
  agent: Agent,
  runId: string,
  options: ResumeOptions,
  attendance: Attendance,
): Promise<RunRecord> {
  validate('resume(): runId', z.string().trim().min(1), runId);
  validateOptions('resume()', { ...TERMS, provider, reseal: z.boolean() }, options);
  const { id, record } = findRun(agent.workspace, runId);
  if (record.kind === 'check') refuse(`Run ${id} is a check.`, 'resumeCheck(runId)');
  if (record.kind === 'chat') refuse(`Run ${id} is a conversation.`, 'agent.chat(prompt, { resume: runId })');
  if (record.kind === 'workflow' && options.provider) refuse('A workflow takes no verdict provider.');
  return resumeTask(agent, id, { ...options, ...attendance });
}
