// A check as a run of its own.
import type { Check } from '../../shared/check/check.ts';
import { refuse } from '../../shared/error.ts';
import { whileDetached } from '../ledger/detached.ts';
import { lastEntry, type Listener } from '../ledger/events.ts';
import type { Round } from '../ledger/events/check.ts';
import type { Planned } from '../ledger/events/plan.ts';
import { resumeCommand } from '../ledger/fold.ts';
import { cutShort, judged } from '../ledger/outcome.ts';
import type { RunRecord } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import { findRun, type StoredRun } from '../ledger/store.ts';
import { commitOf } from '../workspace/commit.ts';
import { currentDigest } from './evidence/for-acceptance.ts';
import { withVariables } from './definition/variables.ts';
import { longestMsOf } from './measure/job.ts';
import {
  type RoundControls,
  continueRound,
  isDeclined,
  measure,
  type MeasureOptions,
} from './measure/measure.ts';
import { originOf, ownCheck } from './evidence/signature.ts';
import type { PlanOptions } from './plan/options.ts';
import { refuseBaselineCriteria } from './same/terms.ts';
import { asPart, beginShard, idleOutcome, MERGE, sharded } from './shards/part.ts';
import { parseShard, partOf } from './shards/split.ts';
import { progressOf, type RoundResult } from './round.ts';

export type CheckOptions = Omit<MeasureOptions, 'definedBy' | 'baseline'> &
  PlanOptions & { listener?: Listener; definedBy?: Round['definedBy'] };

/** A plain check need not load the statistics. */
const loadPlans = (): Promise<typeof import('./plan/carry-out.ts')> => import('./plan/carry-out.ts');

export function conclude(run: Run, result: RoundResult, detach = false): RunRecord {
  const { verdict, exitCode, reason, criteria, boards, round } = result;
  const resume = resumeCommand(run.record);
  const states = boards.map(({ device }) => progressOf(run.entries, round.round, device));
  if (detach && states.every(({ hasStarted }) => hasStarted)) {
    const until = Date.now() + longestMsOf(round.check);
    run.append({ type: 'round_detached', round: round.round, devices: round.devices, until });
    run.close();
    return whileDetached(run.record, run.entries) ?? run.record;
  }
  run.append({ type: 'attempt_judged', verdict, criteria, reason });
  const isCollectable = states.some((state) => state.hasStarted && !state.judged);
  const outcome = asPart(run.entries, judged(verdict, reason, isCollectable ? resume : result.next));
  const isIncomplete = verdict === 'inconclusive' && states.some((state) => !state.judged);
  return run.end({
    ...outcome,
    exitCode,
    authority: round.definedBy,
    ...(isIncomplete && { status: 'incomplete' }),
  });
}

export async function finish(
  run: Run,
  work: () => Promise<RunRecord>,
  controls: RoundControls,
): Promise<RunRecord> {
  try {
    return await work();
  } catch (error) {
    return run.end(cutShort(run.record, error, isDeclined(error) ? AbortSignal.abort() : controls.signal));
  }
}

/** With `detach` the record is still `running`, unless a board could not start. */
export async function runCheck(
  workspace: string,
  written: Check,
  chosen: string[],
  options: CheckOptions,
): Promise<RunRecord> {
  if (options.detach && (options.canary !== undefined || options.failFast)) {
    refuse(
      '--canary and --fail-fast need a host that watches, and --detach leaves.',
      'Leave one of them out.',
    );
  }
  const {
    definedBy = 'user',
    set,
    repeat,
    sweep,
    maximize,
    minimize,
    baseline,
    threshold,
    shard: place,
    ...controls
  } = options;
  const names = Object.keys({ ...set, ...sweep });
  if (names.length > 0) (await import('./compare/known.ts')).refuseMisspelt(written, names, workspace);
  const check = withVariables(written, set);
  if (baseline === undefined) refuseBaselineCriteria(check);
  const isPlain = [repeat, sweep, maximize, minimize, baseline, threshold].every((one) => one === undefined);
  const subject = { workspace, check, devices: chosen, profile: options.profile };
  const whole = {
    ...subject,
    plan: isPlain ? undefined : (await import('./plan/plan.ts')).planOf(subject, options),
  };
  const shard = place === undefined ? undefined : sharded(whole, parseShard(place));
  const { devices, plan } = shard ? partOf(shard, shard) : whole;
  // What is running already need not have been built from this commit.
  const commit = check.attach ? undefined : commitOf(workspace, [check.deploy ?? []].flat());
  const start = { kind: 'check', goal: check.name, authority: definedBy, commit } as const;
  function inNewRun(work: (run: Run) => Promise<RunRecord>): Promise<RunRecord> {
    const run = Run.start(workspace, start, options.listener);
    async function begin(): Promise<RunRecord> {
      if (shard) await beginShard(run, shard);
      return work(run);
    }
    return finish(run, begin, controls);
  }
  if (shard && devices.length === 0) return inNewRun(async (run) => run.end(idleOutcome(shard)));
  if (!plan) {
    return inNewRun(async (run) =>
      conclude(run, await measure(run, check, devices, { ...controls, definedBy }), options.detach),
    );
  }
  const { carryOut, withBaseline } = await loadPlans();
  const { canary, concurrency, failFast, clean, profile } = options;
  const planned = { check, devices, definedBy, canary, concurrency, failFast, clean, profile, plan };
  return withBaseline(planned, workspace, (old) => {
    if (plan.kind === 'baseline') plan.notes.push(...(old?.notes ?? []));
    return inNewRun(async (run) => {
      run.append({ type: 'check_planned', ...planned, origin: await originOf(run.id, planned) });
      return carryOut(run, planned, old, controls);
    });
  });
}

async function resumePlan(
  workspace: string,
  stored: StoredRun,
  logged: Planned,
  options: RoundControls & { listener?: Listener },
): Promise<RunRecord> {
  const { planResultIn } = await import('./plan/outcome.ts');
  if (planResultIn(stored)?.isOpen === false) return stored.record;
  const check = options.collectsOnly ? undefined : await ownCheck(stored.id, logged);
  if (!check) {
    refuse(
      `Run ${stored.id} has rounds to start, and either another user began it or its secrets are not stored.`,
      'Measure anew with moss check.',
    );
  }
  const planned = { ...logged, check };
  const { carryOut, withBaseline } = await loadPlans();
  return withBaseline(planned, workspace, (old) => {
    const run = Run.resume(workspace, stored.id, options.listener);
    return finish(run, () => carryOut(run, planned, old, options), options);
  });
}

/**
 * Collects what the boards measured meanwhile, and starts anew where a job was stopped or never began. A
 * verdict is never taken twice: a check that has one for each board is returned as it is.
 */
export async function resumeCheck(
  workspace: string,
  runId: string,
  options: RoundControls & { listener?: Listener },
): Promise<RunRecord> {
  const stored = findRun(workspace, runId);
  const { id, entries, record } = stored;
  if (record.shards && record.verdict !== 'pass' && record.verdict !== 'fail' && !options.collectsOnly)
    refuse(
      `Run ${id} was merged from shards, and measures nothing itself.`,
      `Resume or rerun the shards. Then: ${MERGE}`,
    );
  if (record.shards || (record.shard && record.status === 'completed')) return record;
  const planned = lastEntry(entries, 'check_planned');
  if (planned) return resumePlan(workspace, stored, planned, options);
  const round = lastEntry(entries, 'round_started');
  if (record.kind !== 'check' || !round) {
    refuse(`Run ${id} holds no check to go on with.`, 'moss check --help');
  }
  const isOpen = round.devices.some((device) => {
    const progress = progressOf(entries, round.round, device);
    return !progress.judged && (progress.failed ?? progress.hasStarted);
  });
  if (record.verdict !== null && !isOpen) return record;
  const run = Run.resume(workspace, id, options.listener);
  async function collect(resumed: Round): Promise<RunRecord> {
    const own = await ownCheck(id, resumed);
    const result = await continueRound(
      run,
      { ...resumed, check: own ?? resumed.check },
      {
        ...options,
        collectsOnly: options.collectsOnly || !own,
      },
    );
    if (
      result.digest !== null &&
      result.digest !== (await currentDigest(resumed.check, workspace, options.signal))
    ) {
      const text = 'The files have changed since they were deployed. The verdict is of the build that ran.';
      run.append({ type: 'notice', text });
    }
    return conclude(run, result, options.detach);
  }
  return finish(run, () => collect(round), options);
}
