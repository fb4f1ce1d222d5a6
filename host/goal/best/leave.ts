// A goal that ends without a pass leaves its best attempt in the workspace, and says so.
import { messageOf, MossError } from '../../../shared/error.ts';
import { rulesOf } from '../../check/definition/check.ts';
import { type Criterion, parseCriterion } from '../../check/definition/criterion.ts';
import { formatObserved } from '../../check/definition/criterion-text.ts';
import { nameOfAttempt, UNTOUCHED } from '../../ledger/events/goal.ts';
import type { Outcome } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { untouchedRound } from '../baseline.ts';
import { changesOf, workOf } from '../reviewer/work.ts';
import type { Terms } from '../terms.ts';
import { type Contender, contendersIn, distanceOf, nearestOf } from './nearest.ts';
import { describeLeft, putBack } from './put-back.ts';

function figuresOf({ criteria }: Contender): string {
  const missed = criteria.find(({ result, observed }) => result === 'fail' && observed !== null);
  return missed ? ` (${formatObserved(missed)} against ${missed.criterion})` : '';
}

function leave(run: Run, terms: Terms): string {
  const { check } = terms.goal;
  const attempts = contendersIn(run.entries);
  const last = attempts.at(-1);
  const first = untouchedRound(run.entries);
  const frozen = [check, first?.round.check].flatMap((one) => (one ? rulesOf(one).criteria : []));
  const read = (text: string): Criterion => frozen.find((one) => one.text === text) ?? parseCriterion(text);
  const untouched = { attempt: UNTOUCHED, criteria: first?.criteria ?? [] };
  // A first look that was cut short may pass where the whole interval would not, so it counts only if it failed.
  const hasMissed = distanceOf(untouched.criteria, read) > 0;
  const best = nearestOf(
    [{ ...untouched, criteria: hasMissed ? untouched.criteria : [] }, ...attempts],
    read,
  );
  if (!last || !best) return '';
  // A resume measures it again.
  if (last.isUnjudged && last.taint === undefined) return '';
  // Without figures no attempt is known to be better than another.
  const isRanked = distanceOf(best.criteria, read) < Infinity;
  if (!isRanked && (last.taint === undefined || (!check && last.taint !== 'was vetoed'))) return '';

  const result = putBack(run, terms.seals.workspace, { attempt: best.attempt, by: 'moss' });
  const what = `${nameOfAttempt(best.attempt)}${figuresOf(best)}`;
  if (result.restored.length === 0) {
    if (result.left.length > 0) return ` The best was ${what}.${describeLeft(result)}`;
    return attempts.length > 1 ? ` The workspace holds the best, ${what}.` : '';
  }
  run.append({ type: 'changes_listed', changes: changesOf(workOf(run, terms)) });
  const why = last.taint === undefined ? '' : ` Attempt ${last.attempt} ${last.taint}.`;
  const back = best === last ? '--undo' : `--attempt ${last.attempt}`;
  return `${why} moss put back the best, ${what}.${describeLeft(result)} For the later work: moss runs restore ${run.id} ${back}`;
}

/** A child's folder is its parent's concern: other steps may be at work in it. */
export function leaveBest(run: Run, terms: Terms, outcome: Outcome): Outcome {
  if (run.record.parentId !== null) return outcome;
  try {
    return { ...outcome, reason: outcome.reason + leave(run, terms) };
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    return { ...outcome, reason: `${outcome.reason} ${messageOf(error)}` };
  }
}
