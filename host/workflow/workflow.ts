// A plan as a run: begun, paused, resumed and ended.
import type { Agent } from '../conversation/agent.ts';
import { keepLimits } from '../conversation/limits.ts';
import { cutShort } from '../ledger/outcome.ts';
import type { Outcome, RunRecord } from '../ledger/record.ts';
import { newRunId, Run } from '../ledger/run.ts';
import { findRun } from '../ledger/store.ts';
import { withLimits } from '../goal/budget.ts';
import { DEFAULT_BUDGET, type Budget } from '../goal/goal.ts';
import {
  isSettled,
  refuseElsewhere,
  RESEALED,
  type GoalOptions,
  type ResumeOptions,
} from '../goal/pursue.ts';
import { refuseEditsInPause } from '../goal/seals/enforce.ts';
import { describeSeals } from '../goal/seals/describe.ts';
import { discardTerms, loadTerms, saveTerms } from '../goal/terms.ts';
import { changesOf, workOf } from '../goal/reviewer/work.ts';
import type { Changes } from '../ledger/record.ts';
import { outcomeOf } from './outcome.ts';
import { loadPlan, type Plan } from './plan.ts';
import { Steps } from './steps.ts';
import { drawUpWorkflow, type WorkflowTerms } from './terms.ts';

export interface WorkflowOptions extends GoalOptions {
  /** Repairs and turns are for each step; tokens, cost and time are for all together. */
  budget?: Partial<Budget>;
}

/** Copies a step's gates to the workflow's own record. */
function passOnGates(run: Run, step: string, { gates }: RunRecord): void {
  for (const gate of gates) {
    const reason = `Step ${step}: ${gate.reason}`;
    if (!run.record.gates.some((known) => known.reason === reason))
      run.append({ type: 'gate', ...gate, reason });
  }
}

async function work(agent: Agent, run: Run, terms: WorkflowTerms, options: GoalOptions): Promise<Outcome> {
  const { plan, budget, seals } = terms;
  run.append({ type: 'goal_set', criteria: [], devices: [], hasHoldout: false, budget });
  run.append({ type: 'sealed', summary: describeSeals(seals) });
  const steps = new Steps(agent, run, terms, options);
  await steps.drive();

  const children = plan.steps.flatMap(({ id }) => {
    const record = steps.childOf(id)?.record;
    if (record) passOnGates(run, id, record);
    return record ?? [];
  });
  const done = plan.steps.flatMap(({ id, goal }) => {
    const child = steps.childOf(id);
    return child ? changesOf(workOf({ ...child, workspace: run.workspace }, { goal, seals })) : [];
  });
  const all = (key: keyof Changes): string[] => [...new Set(done.flatMap((changes) => changes[key]))];
  run.append({ type: 'changes_listed', changes: { files: all('files').sort(), board: all('board') } });
  const outcome = outcomeOf(run.record, children, budget);
  const criteria = children.flatMap((child) => child.criteria);
  run.append({
    type: 'attempt_judged',
    verdict: outcome.verdict ?? 'inconclusive',
    criteria,
    reason: outcome.reason,
  });
  return outcome;
}

async function conduct(
  agent: Agent,
  run: Run,
  options: GoalOptions,
  termsOf: () => Promise<WorkflowTerms>,
): Promise<RunRecord> {
  const { signal, prompt, listener, onConversation } = options;
  agent.attend?.(run);
  keepLimits(run, agent.policy);
  const outcome = await termsOf()
    .then((terms) => work(agent, run, terms, { signal, prompt, listener, onConversation }))
    .catch((error: unknown) => cutShort(run.record, error, signal));
  const record = run.end(outcome);
  if (record.verdict === 'pass') discardTerms(run.id);
  return record;
}

/** Throws only before a run exists. */
export async function runWorkflow(agent: Agent, plan: Plan, options: WorkflowOptions): Promise<RunRecord> {
  const id = newRunId();
  const terms = await drawUpWorkflow(
    id,
    agent.policy.workspace,
    plan,
    withLimits(DEFAULT_BUDGET, options.budget),
  );
  saveTerms(id, terms);
  const start = { id, kind: 'workflow', goal: plan.name, model: agent.model.id, authority: 'user' } as const;
  return conduct(agent, Run.start(agent.workspace, start, options.listener), options, async () => terms);
}

/** Steps that passed or reported are not done again. `reseal` also reads the plan and its checks anew. */
export async function resumeWorkflow(
  agent: Agent,
  reference: string,
  options: ResumeOptions,
): Promise<RunRecord> {
  const { id, record } = findRun(agent.workspace, reference);
  if (isSettled(record)) return record;
  const stored = loadTerms<WorkflowTerms>(id);
  refuseElsewhere(agent, id, stored);
  const { plan, seals } = stored;
  const budget = withLimits(stored.budget, options.budget);
  const run = Run.resume(agent.workspace, id, options.listener);
  return conduct(agent, run, options, async () => {
    if (!options.reseal) await refuseEditsInPause(record, seals);
    const terms = options.reseal
      ? await drawUpWorkflow(id, seals.workspace, await loadPlan(plan.file, plan.options), budget)
      : { ...stored, budget };
    saveTerms(id, terms);
    if (options.reseal) run.append({ type: 'gate', ...RESEALED });
    return terms;
  });
}
