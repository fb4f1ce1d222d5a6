// A round's result, computed from the run's log.
import { Exit, type ExitCode } from '../../shared/error.ts';
import type { Entry, EntryOf } from '../ledger/events.ts';
import type { BoardVerdict, Round } from '../ledger/events/check.ts';
import { judged } from '../ledger/outcome.ts';
import type { CriterionResult, Verdict } from '../ledger/record.ts';
import { rulesOf } from './definition/check.ts';
import { supplyOf } from './definition/criteria.ts';
import { afterHang } from './hangs.ts';
import { worstVerdict } from './judge/judge.ts';
import { noteOnResults } from './same/terms.ts';

/** How far a board has come since its measurement was last begun. */
export interface BoardProgress {
  prepared?: EntryOf<'measurement_prepared'>;
  hasStarted?: boolean;
  failed?: EntryOf<'measurement_failed'>;
  judged?: EntryOf<'measurement_judged'>;
}

export interface BoardResult extends BoardVerdict {
  exitCode: ExitCode;
  next?: string;
  /** Absent if the board was not measured. `readMeasurement` takes it. */
  evidence?: EntryOf<'measurement_judged'>;
}

export interface RoundResult {
  round: Round;
  /** PASS only if every board passed. */
  verdict: Verdict;
  exitCode: ExitCode;
  reason: string;
  next?: string;
  criteria: CriterionResult[];
  /** In the order asked. */
  boards: BoardResult[];
  /** Of the build that was measured; null if nothing was deployed. */
  digest: string | null;
}

/** The round's exit code is the first of these that any board has. */
const RANKED = [Exit.failed, Exit.usage, Exit.config, Exit.device, Exit.unproven] as const;

export function progressOf(entries: readonly Entry[], round: number, device: string): BoardProgress {
  let progress: BoardProgress = {};
  for (const entry of entries) {
    if (!('device' in entry && 'round' in entry) || entry.round !== round || entry.device !== device)
      continue;
    if (entry.type === 'measurement_prepared') progress = { prepared: entry };
    else if (entry.type === 'measurement_started')
      progress = { prepared: progress.prepared, hasStarted: true };
    else if (entry.type === 'measurement_abandoned') progress = {};
    else if (entry.type === 'measurement_failed') progress.failed = entry;
    else if (entry.type === 'measurement_judged') progress.judged = entry;
  }
  return progress;
}

function boardResult(entries: readonly Entry[], round: Round, device: string): BoardResult {
  const { judged: evidence, failed } = progressOf(entries, round.round, device);
  if (evidence) {
    const { criteria, explanation, figures, profile, same } = evidence;
    const { verdict, reason } = afterHang(entries, round, evidence);
    const { exitCode } = judged(verdict, reason);
    return { device, verdict, reason, criteria, explanation, figures, profile, same, exitCode, evidence };
  }
  const isHeldBack = round.devices.indexOf(device) >= (round.canary ?? Infinity);
  const unmeasured = isHeldBack ? 'Not measured, because the canary did not pass.' : 'Not measured yet.';
  const { reason = unmeasured, exitCode = Exit.unproven, next, buildOutput } = failed ?? {};
  const verdict = buildOutput === undefined ? 'inconclusive' : 'fail';
  const explanation = buildOutput ? [`It printed:\n${buildOutput}`] : [];
  const rules = rulesOf(round.check);
  const criteria = rules.criteria.map(({ text, unit, metric, series }): CriterionResult => {
    const { source } = supplyOf(rules, metric, series);
    return { device, criterion: text, observed: null, unit, source, result: verdict, reason };
  });
  return {
    device,
    ...afterHang(entries, round, { device, verdict, reason }),
    criteria,
    explanation,
    exitCode,
    next,
  };
}

function reasonFor({ check }: Round, boards: BoardResult[], decisive: BoardResult | undefined): string {
  if (boards.length === 1) return boards[0]?.reason ?? '';
  if (!decisive) return `All ${boards.length} boards passed.${noteOnResults(check, boards)}`;
  const passed = boards.filter(({ verdict }) => verdict === 'pass').length;
  return `${passed} of ${boards.length} boards passed. ${decisive.device}: ${decisive.reason}`;
}

/** Why a board did not pass: each different reason once, then the explanation. */
export function shortfallsOf({ criteria, explanation }: BoardVerdict): string[] {
  const reasons = criteria.filter(({ result }) => result !== 'pass').map(({ reason }) => reason);
  return [...new Set(reasons), ...explanation];
}

export function resultOf(entries: readonly Entry[], round: Round): RoundResult {
  const boards = round.devices.map((device) => boardResult(entries, round, device));
  const verdict = worstVerdict(boards.map((board) => board.verdict));
  const decisive =
    RANKED.flatMap((code) => boards.filter(({ exitCode }) => exitCode === code))[0] ??
    boards.find((board) => board.verdict !== 'pass');
  const digest = boards.find(({ evidence }) => evidence)?.evidence?.digest ?? null;
  return {
    round,
    verdict,
    exitCode: decisive?.exitCode ?? judged(verdict, '').exitCode,
    reason: reasonFor(round, boards, decisive),
    next: decisive?.next,
    criteria: boards.flatMap(({ criteria }) => criteria),
    boards,
    digest,
  };
}
