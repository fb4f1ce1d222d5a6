// A goal as a run: begun, paused, resumed and ended.
import { refuse } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { keepLimits } from '../conversation/limits.ts';
import type { Listener } from '../ledger/events.ts';
import { resumeCommand } from '../ledger/fold.ts';
import { cutShort, judged } from '../ledger/outcome.ts';
import type { Authority, Gate, Outcome, RunRecord } from '../ledger/record.ts';
import { newRunId, Run } from '../ledger/run.ts';
import { findRun } from '../ledger/store.ts';
import { markOf, refuseOtherProvider } from './acceptance/ask-provider.ts';
import { withLimits } from './budget.ts';
import { Controller, type ControllerOptions } from './controller.ts';
import {
  DEFAULT_BUDGET,
  DEFAULT_SEARCH_BUDGET,
  hasOwnAcceptance,
  validateGoal,
  type Budget,
  type Goal,
} from './goal.ts';
import { EditedInPause, enforceSeals, refuseEditsInPause, sealGoal } from './seals/enforce.ts';
import { describeSeals } from './seals/describe.ts';
import { discardTerms, hasTerms, loadTerms, saveTerms, type Terms } from './terms.ts';

export interface GoalOptions extends ControllerOptions {
  listener?: Listener;
  /** Set by `runChild`. */
  child?: { id: string; parentId: string };
  /** Terms that the parent run made and keeps. With these, even a run that has passed is judged again. */
  terms?: Terms;
}

export interface ResumeOptions extends GoalOptions {
  /** New totals, in place of those that the run began with. */
  budget?: Partial<Budget>;
  /** Seals the files and the check file again, as they are now. */
  reseal?: boolean;
}

const holdoutFailure = ({ gates }: RunRecord): string | undefined =>
  gates.find(({ gate }) => gate === 'holdout')?.reason;

export async function drawUpTerms(
  runId: string,
  workspace: string,
  goal: Goal,
  budget: Budget,
): Promise<Terms> {
  const scripts =
    goal.check && (await (await import('../tools/device/measure.ts')).deployedScripts(goal.check));
  return { goal, budget, scripts, seals: await sealGoal(runId, workspace, goal) };
}

function declare(run: Run, { goal, budget, seals }: Terms): void {
  const { check, devices = [], holdout } = goal;
  run.append({
    type: 'goal_set',
    criteria: check?.expect ?? [],
    devices,
    hasHoldout: holdout !== undefined,
    budget,
    provider: goal.provider?.name,
    objective: goal.objective,
  });
  run.append({ type: 'sealed', summary: describeSeals(seals) });
}

async function outcomeOf(
  agent: Agent,
  run: Run,
  terms: Terms,
  options: GoalOptions,
  isResumed: boolean,
): Promise<Outcome> {
  agent.attend?.(run);
  keepLimits(run, agent.policy);
  const failure = holdoutFailure(run.record);
  if (failure !== undefined) return judged('fail', failure);
  try {
    declare(run, terms);
    if (terms.goal.check?.hostBuild)
      (await import('./acceptance/confinement.ts')).confineBuilds(run, terms, agent.policy);
    if (terms.goal.check) {
      await (await import('./baseline.ts')).takeBaseline(run, terms, options);
      await (await import('./best/deployed.ts')).followDeployed(run, terms, options.signal);
    }
    return await new Controller(agent, run, terms, options).drive({ isResumed });
  } catch (error) {
    // Undo the model's changes to sealed files now, so that any later change is known to be the user's.
    if (!(error instanceof EditedInPause)) await enforceSeals(run, terms.seals).catch(() => {});
    return cutShort(run.record, error, options.signal);
  }
}

function end(run: Run, outcome: Outcome): RunRecord {
  const record = run.end(outcome);
  if (record.verdict === 'pass' || holdoutFailure(record) !== undefined) discardTerms(run.id);
  return record;
}

function authorityOf(goal: Goal): Authority {
  if (!hasOwnAcceptance(goal)) return 'model';
  return goal.accept === undefined && !goal.check ? 'program' : (goal.author ?? 'user');
}

/** Throws only before a run exists. From then on, whatever goes wrong is in the record. */
export async function pursueGoal(agent: Agent, goal: Goal, options: GoalOptions): Promise<RunRecord> {
  validateGoal(goal);
  // The terms are stored first, so that every run in the ledger can be resumed.
  const id = options.child?.id ?? newRunId();
  const terms =
    options.terms ??
    (await drawUpTerms(
      id,
      agent.policy.workspace,
      goal,
      withLimits(goal.objective ? DEFAULT_SEARCH_BUDGET : DEFAULT_BUDGET, goal.budget),
    ));
  saveTerms(id, terms);
  const start = {
    id,
    parentId: options.child?.parentId,
    kind: goal.loop ? 'loop' : 'task',
    goal: goal.intent,
    model: agent.model.id,
    acceptanceCommand: goal.accept,
    authority: authorityOf(goal),
  } as const;
  const run = Run.start(agent.workspace, start, options.listener);
  return end(run, await outcomeOf(agent, run, terms, options, false));
}

/** Whether the run is over for good. A log can be forged, so a run whose terms are still stored is not over. */
export function isSettled(record: RunRecord): boolean {
  return (
    record.verdict !== null &&
    (record.verdict === 'pass' || holdoutFailure(record) !== undefined) &&
    !hasTerms(record.runId)
  );
}

async function resealed(runId: string, { goal: old, seals, budget }: Terms): Promise<Terms> {
  const { loadCheck } = await import('../check/definition/file.ts');
  const goal = old.check?.file === undefined ? old : { ...old, check: loadCheck(old.check.file) };
  return drawUpTerms(runId, seals.workspace, goal, budget);
}

export const RESEALED: Gate = {
  gate: 'acceptance',
  kind: 'resealed',
  reason: 'The user sealed the files anew at a resume.',
};

export function refuseElsewhere(agent: Agent, id: string, { seals: { workspace } }: Terms): void {
  if (workspace === agent.policy.workspace) return;
  refuse(
    `Run ${id} began in ${workspace}, and its seals are bound to that folder.`,
    'Resume it there, or start the goal again.',
  );
}

/** Continues from the log, and runs the acceptance first. A run that is over for good is returned as it is. */
export async function resumeGoal(
  agent: Agent,
  reference: string,
  options: ResumeOptions,
): Promise<RunRecord> {
  const { id, record } = findRun(agent.workspace, reference);
  if (isSettled(record) && !options.terms) return record;
  if (record.kind !== 'task' && record.kind !== 'loop')
    refuse(`Run ${id} is not a goal.`, resumeCommand(record));
  if (record.parentId !== null && !options.child) {
    refuse(
      `Run ${id} is a child, and goes on only with its parent's limits.`,
      `moss task resume ${record.parentId}`,
    );
  }
  const stored = options.terms ?? loadTerms(id);
  refuseElsewhere(agent, id, stored);
  refuseOtherProvider(stored.goal, options.provider, options.reseal);
  const run = Run.resume(agent.workspace, id, options.listener);
  let terms: Terms;
  try {
    if (!options.reseal && !options.terms) await refuseEditsInPause(record, stored.seals);
    terms = options.reseal ? await resealed(id, stored) : stored;
    if (options.provider) terms.goal.provider = markOf(options.provider);
    terms.budget = withLimits(terms.budget, options.budget);
    saveTerms(id, terms);
  } catch (error) {
    return run.end(cutShort(run.record, error, options.signal));
  }
  if (options.reseal) run.append({ type: 'gate', ...RESEALED });
  return end(run, await outcomeOf(agent, run, terms, options, true));
}
