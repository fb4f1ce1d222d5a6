// Goals, loops and workflows.
import type { Agent } from '../conversation/agent.ts';
import { markOf } from '../goal/acceptance/ask-provider.ts';
import type { Direction } from '../goal/best/objective.ts';
import { type Goal, hasOwnAcceptance, validateGoal } from '../goal/goal.ts';
import { type GoalOptions, pursueGoal } from '../goal/pursue.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findProjectCommands } from '../workspace/project.ts';
import { type BoardChoice, boardsFor } from './boards.ts';
import type { CheckSource } from './check.ts';
import type { Context } from './context.ts';
import { awaitingHooks } from './verdict-hooks.ts';

/** What a goal and a workflow both take. */
interface Terms
  extends
    Pick<Goal, 'protect' | 'unprotect' | 'commandTimeoutMs' | 'budget' | 'review'>,
    Pick<GoalOptions, 'onConversation'> {
  agent: Agent;
}

export interface GoalInput
  extends
    Terms,
    BoardChoice,
    Direction,
    Pick<Goal, 'intent' | 'accept' | 'holdout' | 'loop'>,
    Pick<GoalOptions, 'provider'> {
  check?: CheckSource;
  /**
   * Called where nothing would judge the goal, with the project's test command if it has one. It gives a command
   * to judge by, or nothing to leave that to the model, or it throws.
   */
  whenUnjudged?: (tests: string | undefined) => Promise<string | undefined>;
}

/** It throws only before the run exists. From then on, whatever goes wrong is in the record. */
export async function goal(input: GoalInput, context: Context): Promise<RunRecord> {
  const { agent, intent, accept, holdout, provider, protect = [], unprotect, onConversation } = input;
  const { commandTimeoutMs, canary, concurrency, budget, loop } = input;
  // A check's code brings SSH and gRPC with it.
  const check =
    input.check === undefined
      ? undefined
      : (await import('./check.ts')).readCheck(input.check, agent.workspace);
  const aims =
    (input.maximize ?? input.minimize) === undefined ? undefined : await import('../goal/best/objective.ts');
  const wanted: Goal = {
    intent,
    check,
    objective: aims?.readObjective(input, check, agent.workspace),
    accept,
    provider: provider && markOf(provider),
    holdout,
    review: input.review,
    commandTimeoutMs,
    devices: await boardsFor(input, check, context),
    canary,
    concurrency,
    protect: [...protect, ...(provider?.protect ?? [])],
    unprotect,
    budget,
    loop,
  };
  aims?.requireOwnBuild(wanted, agent.workspace);
  if (!hasOwnAcceptance(wanted)) {
    validateGoal(wanted);
    wanted.accept = await input.whenUnjudged?.(findProjectCommands(agent.workspace).test);
  }
  return awaitingHooks(agent, (hooked) =>
    pursueGoal(hooked, wanted, { ...context, provider, onConversation }),
  );
}

/** Does the steps of a plan file. */
export async function workflow(
  input: Terms & { plan: string; device?: string },
  context: Context,
): Promise<RunRecord> {
  const [{ loadPlan }, { runWorkflow }] = await Promise.all([
    import('../workflow/plan.ts'),
    import('../workflow/workflow.ts'),
  ]);
  const { agent, device, protect, unprotect, commandTimeoutMs, budget, onConversation } = input;
  const plan = await loadPlan(input.plan, {
    device,
    protect,
    unprotect,
    commandTimeoutMs,
    review: input.review,
  });
  return awaitingHooks(agent, (hooked) => runWorkflow(hooked, plan, { ...context, budget, onConversation }));
}
