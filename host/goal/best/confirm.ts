// The end of a search. The best of many attempts may owe its place to luck, so it is measured afresh.
import { lastEntry } from '../../ledger/events.ts';
import { nameOfAttempt, UNTOUCHED } from '../../ledger/events/goal.ts';
import type { Objective } from '../../ledger/events/plan.ts';
import { resumeCommand } from '../../ledger/fold.ts';
import { judged } from '../../ledger/outcome.ts';
import type { Outcome } from '../../ledger/record.ts';
import { judgeAttempt } from '../acceptance/attempt.ts';
import type { Attempt, AttemptResult } from '../acceptance/finding.ts';
import { stopLeftovers } from '../acceptance/leftovers.ts';
import { dropBuild } from '../baseline.ts';
import { exhaustion } from '../budget.ts';
import { blockedBy } from '../diagnosis.ts';
import { changesOf, workOf } from '../reviewer/work.ts';
import { decide, standingIn } from './decision.ts';
import { describeLeft, differsFrom, putBack } from './put-back.ts';
import { compareWith, withoutHoldout } from './weigh.ts';

/** In pairs of runs. */
const LOOKS = [4, 8, 12];

/** Puts back the untouched files, and gives the words for that. */
async function undo({ run, terms }: Attempt, best: number): Promise<string> {
  const result = putBack(run, terms.seals.workspace, { attempt: UNTOUCHED, by: 'moss' });
  run.append({ type: 'changes_listed', changes: changesOf(workOf(run, terms)) });
  run.append({ type: 'search_undone' });
  if (best !== UNTOUCHED) await dropBuild(run, terms, best);
  return describeLeft(result) || ' The workspace is as it began.';
}

async function judgeBest(given: Attempt, objective: Objective, best: number): Promise<AttemptResult> {
  const { run, terms } = given;
  // These very files were put to the reviewer when they were kept, and a spent budget buys no second reading.
  const isReviewed = exhaustion(terms.budget, run.record) && !differsFrom(run, terms.seals.workspace, best);
  const attempt = { ...given, agent: isReviewed ? undefined : given.agent, isConfirmation: true };
  const hasHoldout = terms.goal.holdout !== undefined;
  const found = await judgeAttempt(hasHoldout ? withoutHoldout(attempt) : attempt);
  if (found.verdict !== 'pass') return found;
  const contest = { rival: UNTOUCHED, objective, name: `confirmation ${run.entries.length}`, looks: LOOKS };
  const { isGain, reason } = decide(found, await compareWith(attempt, contest), UNTOUCHED);
  if (!isGain) return { ...found, verdict: 'inconclusive', reason };
  const last = hasHoldout ? await judgeAttempt(attempt) : found;
  return { ...last, reason: `${reason} ${last.reason}` };
}

export async function confirm(attempt: Attempt, objective: Objective): Promise<Outcome> {
  const { run } = attempt;
  const { best } = standingIn(run.entries);
  const { reason: why = '', raise = '' } = lastEntry(run.entries, 'search_ended') ?? {};
  const next = `${resumeCommand(run.record)} ${raise}`.trim();
  if (best === UNTOUCHED) {
    await stopLeftovers(attempt);
    const none = `No attempt both passed and improved ${objective.metric} beyond the noise.`;
    return judged('inconclusive', `${none}${await undo(attempt, best)} ${why}`, next);
  }
  const found = await judgeBest(attempt, objective, best);
  const { verdict, reason, obstacle, authority } = found;
  if (obstacle) return blockedBy(obstacle, found, run.record);
  if (verdict === 'pass') {
    return { ...judged('pass', `Fresh runs confirm ${nameOfAttempt(best)}: ${reason} ${why}`), authority };
  }
  const back = `For its files: moss runs restore ${run.id} --attempt ${best}`;
  const text = `The gain of ${nameOfAttempt(best)} was not confirmed: ${reason}${await undo(attempt, best)} ${back}`;
  return found.isFinal ? judged('fail', text) : judged('inconclusive', text, next);
}
