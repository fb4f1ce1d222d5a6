// One attempt against the best so far: it becomes the best, or the best is put back.
import { Exit, MossError } from '../../../shared/error.ts';
import { compareBuilds } from '../../check/compare/compare.ts';
import type { Comparison } from '../../check/compare/comparison.ts';
import { valueIn } from '../../check/compare/objective.ts';
import { resultOf, type RoundResult } from '../../check/round.ts';
import { lastEntry } from '../../ledger/events.ts';
import { nameOfAttempt, UNTOUCHED } from '../../ledger/events/goal.ts';
import type { Objective } from '../../ledger/events/plan.ts';
import type { Run } from '../../ledger/run.ts';
import { judgeAttempt } from '../acceptance/attempt.ts';
import { scanDeployed, withSeals } from '../acceptance/check.ts';
import { type Attempt, type AttemptResult, finding } from '../acceptance/finding.ts';
import { scorerBypassed } from '../acceptance/scorer.ts';
import { baselineOf, dropBuild, keepBuild, keptBaseline, untouchedRound } from '../baseline.ts';
import { enforceSeals, tamperingIn } from '../seals/enforce.ts';
import { workspaceDigest } from '../workspace-digest.ts';
import { decide, standingIn } from './decision.ts';
import { contendersIn } from './nearest.ts';
import { attemptsIn, differsFrom } from './put-back.ts';

/** A smaller gain is not worth a change to the code, however steady it is. */
const LEAST_GAIN_PERCENT = 1;
/** In pairs of runs. A lucky attempt costs little, since the end is measured afresh. */
const LOOKS = [2, 4, 6];

/** The holdout is kept for the very end, as the model gets no turn after it. */
export const withoutHoldout = (attempt: Attempt): Attempt => ({
  ...attempt,
  terms: { ...attempt.terms, goal: { ...attempt.terms.goal, holdout: undefined } },
  isTrial: true,
});

/** Measures the workspace and a kept build in turn. It throws where a board is out of reach, to go on at a resume. */
export async function compareWith(
  { run, terms, signal, prompt }: Attempt,
  { rival, objective, name, looks }: { rival: number; objective: Objective; name: string; looks: number[] },
): Promise<Comparison> {
  const { check, devices = [], concurrency } = terms.goal;
  const kept = keptBaseline(run, terms, rival);
  if (!check || !kept) {
    const next = 'Start the goal again, once there is a build to deploy.';
    throw new MossError(Exit.unproven, `moss has no copy of ${nameOfAttempt(rival)} to compare with.`, {
      next,
    });
  }
  // These rounds give the figure, so they are guarded as the acceptance is.
  const candidate = withSeals(check, terms.seals, await scanDeployed(run, check, signal));
  const baseline = rival === UNTOUCHED ? kept.check : { ...kept.check, sealed: candidate.sealed };
  const contest = { name, candidate, baseline, devices, figures: [objective], looks };
  const comparison = await compareBuilds(
    run,
    { ...contest, thresholdPercent: LEAST_GAIN_PERCENT },
    { signal, prompt, concurrency, definedBy: 'user', builds: kept.builds, baseline: baselineOf(run, terms) },
  );
  await enforceSeals(run, terms.seals);
  const { open } = comparison;
  if (open?.exitCode === Exit.device || open?.exitCode === Exit.config)
    throw new MossError(open.exitCode, open.reason);
  const bypass = comparison.candidate.map((round) => scorerBypassed(run, round)).find(Boolean);
  return { ...comparison, problem: comparison.problem ?? bypass };
}

/** Over several boards it is the worst board's. */
function worstOf(values: (number | null)[], { better }: Objective): number | null {
  const known = values.filter((value) => value !== null);
  if (known.length === 0) return null;
  return better === 'higher' ? Math.min(...known) : Math.max(...known);
}

export const figureIn = (run: Run, round: RoundResult | undefined, objective: Objective): number | null =>
  worstOf(round?.boards.map(({ evidence }) => valueIn(run.dir, evidence, objective)) ?? [], objective);

/** A pass that a pause cut off from its comparison still stands, if the files are the same. */
async function judgeOnce(attempt: Attempt): Promise<AttemptResult> {
  const { run, terms } = attempt;
  const earlier = lastEntry(standingIn(run.entries).since, 'attempt_judged');
  const stands =
    earlier?.verdict === 'pass' &&
    earlier.build !== undefined &&
    earlier.build === (await workspaceDigest(run, terms.seals.workspace));
  return stands ? finding('pass', earlier.reason) : judgeAttempt(withoutHoldout(attempt));
}

/** Logs the decision, and leaves the putting back to the caller. Gives a finding only where nothing could be judged. */
export async function weigh(attempt: Attempt, objective: Objective): Promise<AttemptResult | undefined> {
  const { run, terms, signal } = attempt;
  const { best, weighed } = standingIn(run.entries);
  await enforceSeals(run, terms.seals);
  if (tamperingIn(run) === undefined && !differsFrom(run, terms.seals.workspace, best)) {
    run.append({ type: 'attempt_skipped' });
    return undefined;
  }

  const from = run.entries.length;
  const found = await judgeOnce(attempt);
  if (found.obstacle) return found;
  const number = attemptsIn(run.entries).length;
  const round = lastEntry(run.entries.slice(from), 'round_started');
  const contest = { rival: best, objective, name: `attempt ${number}`, looks: LOOKS };
  const comparison = found.verdict === 'pass' ? await compareWith(attempt, contest) : undefined;
  const { isGain, label, reason } = decide(found, comparison, best);
  // The copy comes before the log names it, and the old one goes only after.
  if (isGain) await keepBuild(run, terms, signal, number);
  const side = (key: 'baseline' | 'observed'): number | null =>
    worstOf(comparison?.rows.map((row) => row[key]) ?? [], objective);
  run.append({
    type: 'attempt_weighed',
    attempt: number,
    isKept: isGain,
    label: (found.verdict === 'pass' ? undefined : contendersIn(run.entries).at(-1)?.taint) ?? label,
    reason,
    feedback: found.feedback,
    objective,
    value: side('observed') ?? figureIn(run, round && resultOf(run.entries, round), objective),
    untouched:
      (best === UNTOUCHED ? side('baseline') : null) ??
      weighed.at(-1)?.untouched ??
      figureIn(run, untouchedRound(run.entries), objective),
  });
  if (isGain && best !== UNTOUCHED) await dropBuild(run, terms, best);
  return undefined;
}
