// Goals, workflows and their resumption, from a program's options.
import * as z from 'zod';
import { LONGEST_TIMER_MS } from '../../shared/duration.ts';
import { refuse } from '../../shared/error.ts';
import type { Context } from '../app/context.ts';
import { goal, workflow } from '../app/goal.ts';
import { resumeTask, runToResume } from '../app/resume.ts';
import type { Agent } from '../conversation/agent.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { GoalOptions, ResumeOptions, WorkflowOptions } from './agent-types.ts';
import { checkSource } from './check-definition.ts';
import { amount, BOARD_OPTIONS, budget, callback, label, pathIn, prompt } from './options.ts';
import { RUN_OPTIONS, texts, validate, validateOptions } from './options.ts';

const TERMS = { ...RUN_OPTIONS, prompt, budget };
const SEALING = {
  protect: texts,
  unprotect: texts,
  review: z.boolean(),
  timeoutMs: amount.max(LONGEST_TIMER_MS),
};
const provider = z.object({ name: label, protect: texts.optional(), judge: callback });

export async function startGoal(
  agent: Agent,
  intent: string,
  options: GoalOptions,
  context: Context,
): Promise<RunRecord> {
  const loop = z.strictObject({ everyMs: z.number().min(0), watch: texts }).partial();
  const judges = { check: z.unknown(), accept: z.string(), provider, holdout: z.string() };
  validate('goal(): intent', z.string(), intent);
  validateOptions(
    'goal()',
    {
      ...TERMS,
      ...SEALING,
      ...BOARD_OPTIONS,
      ...judges,
      selfJudged: z.boolean(),
      loop,
      maximize: z.string(),
      minimize: z.string(),
    },
    options,
  );
  const check = options.check === undefined ? undefined : checkSource(options.check, agent.workspace);
  // `accept: process.env.CHECK` with the variable unset must not leave the model to judge itself.
  const whenUnjudged = options.selfJudged
    ? undefined
    : () =>
        refuse('Nothing would judge this goal.', 'Give check, accept or provider, or set selfJudged: true.');
  return goal(
    { ...options, agent, intent, check, commandTimeoutMs: options.timeoutMs, whenUnjudged },
    context,
  );
}

export async function startWorkflow(
  agent: Agent,
  path: string,
  options: WorkflowOptions,
  context: Context,
): Promise<RunRecord> {
  validateOptions('workflow()', { ...TERMS, ...SEALING, device: z.string() }, options);
  const plan = pathIn(agent.workspace, path);
  return workflow({ ...options, agent, plan, commandTimeoutMs: options.timeoutMs }, context);
}

export async function resume(
  agent: Agent,
  runId: string,
  options: ResumeOptions,
  context: Context,
): Promise<RunRecord> {
  validate('resume(): runId', z.string().trim().min(1), runId);
  validateOptions('resume()', { ...TERMS, provider, reseal: z.boolean() }, options);
  const { runId: id, kind } = runToResume(agent.workspace, runId);
  if (kind === 'ship') refuse(`Run ${id} is a shipment.`, 'resumeShipment(runId)');
  if (kind === 'check') refuse(`Run ${id} is a check.`, 'resumeCheck(runId)');
  if (kind === 'chat') refuse(`Run ${id} is a conversation.`, 'agent.chat(prompt, { resume: runId })');
  return resumeTask({ ...options, agent, id }, context);
}
