// Measuring what a plan asks for, from wherever its log stands, and ending the run.
import type { Check } from '../../../shared/check/check.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { Planned } from '../../ledger/events/plan.ts';
import { resumeCommand } from '../../ledger/fold.ts';
import { judged } from '../../ledger/outcome.ts';
import type { RunRecord } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { findRun, runIds } from '../../ledger/store.ts';
import { compareBuilds } from '../compare/compare.ts';
import { type CheckedOut, withRevision } from '../compare/revision.ts';
import { isMixed, isOpen, measureStep, stepsOf } from '../compare/steps.ts';
import { withVariables } from '../definition/variables.ts';
import type { MeasureOptions, RoundControls } from '../measure/measure.ts';
import type { Baseline } from '../same/terms.ts';
import { asPart } from '../shards/part.ts';
import { type PlanResult, planResult, termsOf } from './outcome.ts';
import { type Schedule, setsOf, stepAt, turnAt } from './variants.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { buildOnHost, HostBuildFailure, type HostBuildOptions } from '../measure/host-build.ts';

/** Gives `use` the baseline's check, if the plan names a revision. */
export function withBaseline<T>(
  { plan, check }: Pick<Planned, 'plan' | 'check'>,
  workspace: string,
  use: (old?: CheckedOut) => Promise<T>,
): Promise<T> {
  return plan.kind === 'baseline' && plan.revision
    ? withRevision(check, plan.revision, workspace, use)
    : use();
}

/** An export holds figures alone, so its run must be here too. */
function storedResults(workspace: string, runId: string | undefined): Baseline {
  if (runId === undefined || !runIds(workspace).includes(runId))
    return {
      problem: 'An export holds no results or samples. Name a git revision, or a run that is stored here.',
    };
  const { dir, entries } = findRun(workspace, runId);
  const own = entriesOf(entries, 'round_started').filter(
    ({ step, definedBy }) => definedBy === 'user' && !step?.isBaseline,
  );
  const measured = entriesOf(entries, 'measurement_judged').filter(
    ({ round }) => round === own.at(-1)?.round,
  );
  return { runDir: dir, measured };
}

async function built(run: Run, { check, unbuilt }: CheckedOut, options: HostBuildOptions): Promise<Check> {
  if (!unbuilt) return check;
  try {
    await buildOnHost(run, check, { ...options, copy: unbuilt.folder });
  } catch (error) {
    if (!(error instanceof HostBuildFailure)) throw error;
    const problem = `The baseline cannot be built. ${error.message}\n${error.output}`.trimEnd();
    throw new MossError(Exit.unproven, problem, { next: 'Name a revision that builds, or a stored run.' });
  }
  for (const text of await unbuilt.complete()) run.append({ type: 'notice', text });
  return { ...check, hostBuild: undefined };
}

async function measureAll(
  run: Run,
  plan: Schedule,
  check: Check,
  devices: string[],
  options: MeasureOptions,
): Promise<void> {
  const sets = setsOf(plan);
  const builds = new Map();
  const begun = stepsOf(run.entries, plan.kind);
  for (let index = Math.max(0, begun.length - 1); index < sets.length * plan.repeat; index++) {
    const set = sets[turnAt(plan, index).variant] ?? {};
    const step = stepAt(plan, index);
    const clean = options.clean && index === 0;
    const result = await measureStep(run, withVariables(check, set), devices, {
      ...options,
      builds,
      clean,
      step,
    });
    const isLost = plan.kind === 'repeat' && options.failFast === true && result.verdict === 'fail';
    if (isLost || isOpen(run.entries, result) || isMixed([...begun, result])) return;
  }
}

/** Works out what the rounds amount to, and puts the variants and figures in the run's record. */
export function recordPlan(run: Run, planned: Planned): PlanResult {
  const result = planResult(run, planned);
  const { shown } = result;
  const variants = result.variants.map(({ rounds: _rounds, values: _values, ...variant }) => variant);
  const figures = shown?.boards.flatMap((board) => board.figures ?? []) ?? [];
  const profile = planned.profile
    ? (shown?.boards.flatMap((board) => board.profile?.functions ?? []) ?? [])
    : null;
  run.append({
    type: 'plan_judged',
    variants,
    figures,
    profile: profile?.toSorted((a, b) => b.share - a.share) ?? null,
  });
  return result;
}

/** `planned.check` has its secrets, which the log's copy lacks. */
export async function carryOut(
  run: Run,
  planned: Planned,
  old: CheckedOut | undefined,
  controls: RoundControls,
): Promise<RunRecord> {
  const { plan, check, devices, definedBy, canary, concurrency, failFast, clean } = planned;
  const options = { ...controls, definedBy, canary, concurrency, failFast, clean, profile: planned.profile };
  if (plan.kind === 'baseline') {
    const oldCheck = old && (await built(run, old, { ...options, devices }));
    const baseline = oldCheck ?? plan.stored ?? [];
    const builds = new Map();
    const results = oldCheck ? { check: oldCheck, builds } : storedResults(run.workspace, plan.runId);
    await compareBuilds(
      run,
      { ...termsOf(devices, plan), candidate: check, baseline },
      { ...options, builds, baseline: results },
    );
  } else await measureAll(run, plan, check, devices, options);
  const result = recordPlan(run, planned);
  const { verdict, exitCode, reason, criteria } = result;
  run.append({ type: 'attempt_judged', verdict, criteria, reason });
  return run.end({
    ...asPart(run.entries, judged(verdict, reason, result.isOpen ? resumeCommand(run.record) : result.next)),
    exitCode,
    authority: planned.definedBy,
    ...(result.isOpen && verdict === 'inconclusive' && { status: 'incomplete' }),
  });
}
