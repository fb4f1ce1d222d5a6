// A check as a run of its own.
import type { Check } from '../../shared/check/check.ts';
import { refuse } from '../../shared/error.ts';
import { whileDetached } from '../ledger/detached.ts';
import { lastEntry, type Listener } from '../ledger/events.ts';
import type { Round } from '../ledger/events/check.ts';
import { resumeCommand } from '../ledger/fold.ts';
import { cutShort, judged } from '../ledger/outcome.ts';
import type { RunRecord } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import { findRun } from '../ledger/store.ts';
import { commitOf } from '../workspace/commit.ts';
import { currentDigest } from './evidence/for-acceptance.ts';
import { longestMsOf } from './measure/job.ts';
import {
  type RoundControls,
  continueRound,
  isDeclined,
  measure,
  type MeasureOptions,
} from './measure/measure.ts';
import { ownCheck } from './evidence/signature.ts';
import { progressOf, type RoundResult } from './round.ts';

export type CheckOptions = Omit<MeasureOptions, 'definedBy'> & { listener?: Listener };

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
  const outcome = judged(verdict, reason, isCollectable ? resume : result.next);
  const isIncomplete = verdict === 'inconclusive' && states.some((state) => !state.judged);
  return run.end({
    ...outcome,
    exitCode,
    authority: round.definedBy,
    ...(isIncomplete && { status: 'incomplete' }),
  });
}

async function finish(
  run: Run,
  work: () => Promise<RoundResult>,
  controls: RoundControls,
): Promise<RunRecord> {
  try {
    return conclude(run, await work(), controls.detach === true);
  } catch (error) {
    return run.end(cutShort(run.record, error, isDeclined(error) ? AbortSignal.abort() : controls.signal));
  }
}

/** With `detach` the record is still `running`, unless a board could not start. */
export async function runCheck(
  workspace: string,
  check: Check,
  devices: string[],
  options: CheckOptions,
): Promise<RunRecord> {
  if (options.detach && (options.canary !== undefined || options.failFast)) {
    refuse(
      '--canary and --fail-fast need a host that watches, and --detach leaves.',
      'Leave one of them out.',
    );
  }
  const commit = commitOf(workspace, [check.deploy ?? []].flat());
  const start = { kind: 'check', goal: check.name, authority: 'user', commit } as const;
  const run = Run.start(workspace, start, options.listener);
  return finish(run, () => measure(run, check, devices, { ...options, definedBy: 'user' }), options);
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
  const { id, entries, record } = findRun(workspace, runId);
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
  async function collect(resumed: Round): Promise<RoundResult> {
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
    return result;
  }
  return finish(run, () => collect(round), options);
}
