// A goal with --maximize or --minimize. Each step is read off the log, so a resume takes up any of them.
import type { Stop } from '../../conversation/loop.ts';
import { type Entry, lastEntry } from '../../ledger/events.ts';
import { nameOfAttempt } from '../../ledger/events/goal.ts';
import type { Objective } from '../../ledger/events/plan.ts';
import { judged } from '../../ledger/outcome.ts';
import type { Outcome } from '../../ledger/record.ts';
import type { Attempt } from '../acceptance/finding.ts';
import { keptBaseline, untouchedRound } from '../baseline.ts';
import { blockedBy, isWorkUnfinished } from '../diagnosis.ts';
import type { PhaseEvent } from '../machine.ts';
import { confirm } from './confirm.ts';
import { endOfSearch, standingIn } from './decision.ts';
import { describeLeft, putBack } from './put-back.ts';
import { figureIn, weigh } from './weigh.ts';

/** What the controller lends to a search. */
export interface Means {
  attempt(): Attempt;
  /** The first message. */
  brief(): Promise<string | undefined>;
  /** Without a message the model goes on where it was cut off. */
  work(message: string | undefined): Promise<Stop>;
  happen(event: PhaseEvent): void;
}

const GO_ON = 'Make one further improvement, and stop. If you see no honest one, call task_blocked.';

/** Said before the model is paid for anything. */
function hopelessness({ run, terms }: Attempt, objective: Objective): string | undefined {
  if (!keptBaseline(run, terms)) return 'There is no build yet, so there is nothing to improve on.';
  const first = untouchedRound(run.entries);
  // A first look that was cut short may have ended before the figure came.
  const wasWhole = first?.round.check.durationMs === terms.goal.check?.durationMs;
  if (!first?.boards.some(({ evidence }) => evidence) || !wasWhole) return undefined;
  if (figureIn(run, first, objective) !== null) return undefined;
  return `The untouched build gave no ${objective.metric}, so there is nothing to improve on. ${first.reason}`;
}

function newsIn(entries: readonly Entry[], { metric }: Objective): string {
  const { best, since } = standingIn(entries);
  const last = entries[entries.length - since.length - 1];
  if (last?.type === 'attempt_skipped')
    return `You changed no file, so there was nothing to measure. ${GO_ON}`;
  if (last?.type !== 'attempt_weighed') return `No gain in ${metric} has been confirmed. ${GO_ON}`;
  const { attempt, isKept, reason, feedback } = last;
  const head = isKept
    ? `Attempt ${attempt} is kept, and is now the one to beat: ${reason}`
    : `Attempt ${attempt} is not kept: ${reason}\nThe best is still ${nameOfAttempt(best)}.`;
  return [head, reason.includes(feedback) ? [] : feedback, GO_ON].flat().join('\n\n');
}

/** Owed from the moment that the log turns an attempt down. */
function putBackRefused({ run, terms }: Attempt): void {
  const { best, since } = standingIn(run.entries);
  const last = run.entries[run.entries.length - since.length - 1];
  const isDone = since.some(({ type }) => ['files_restored', 'user_message', 'search_ended'].includes(type));
  if (last?.type !== 'attempt_weighed' || last.isKept || isDone) return;
  const text = describeLeft(putBack(run, terms.seals.workspace, { attempt: best, by: 'moss' })).trim();
  if (text !== '') run.append({ type: 'notice', text });
}

/** The model's part of an attempt, or what is left of it. Gives the model's reason if it has given up. */
async function letWork(means: Means, objective: Objective): Promise<string | undefined> {
  const { run } = means.attempt();
  const { since } = standingIn(run.entries);
  const hasBegun = lastEntry(since, 'user_message') !== undefined;
  if (hasBegun && (lastEntry(since, 'attempt_judged') || !isWorkUnfinished(run.entries, false)))
    return undefined;
  const news = lastEntry(run.entries, 'user_message') ? newsIn(run.entries, objective) : await means.brief();
  means.happen('next_attempt');
  const stop = await means.work(hasBegun ? undefined : news);
  if (stop.reason === 'tool') return `The model saw no further gain: ${stop.text}`;
  if (stop.reason !== 'answered') run.append({ type: 'notice', text: stop.text });
  return undefined;
}

export async function search(means: Means, objective: Objective): Promise<Outcome> {
  const { run, terms } = means.attempt();
  const hopeless = hopelessness(means.attempt(), objective);
  if (hopeless !== undefined)
    return judged('inconclusive', hopeless, 'Get the check to measure it first: moss check');

  let resignation: string | undefined;
  for (;;) {
    putBackRefused(means.attempt());
    const standing = standingIn(run.entries);
    if (lastEntry(standing.since, 'search_ended')) break;
    // Work that has begun is weighed, even if it used up a budget.
    const ending =
      resignation === undefined ? endOfSearch(standing, run.record, terms.budget) : { reason: resignation };
    if (ending && !lastEntry(standing.since, 'user_message')) {
      run.append({ type: 'search_ended', ...ending });
      break;
    }
    resignation = await letWork(means, objective);
    means.happen('stopped');
    const found = await weigh(means.attempt(), objective);
    means.happen('weighed');
    if (found?.obstacle) {
      means.happen('cannot_judge');
      return blockedBy(found.obstacle, found, run.record);
    }
  }

  means.happen('search_ended');
  const outcome = await confirm(means.attempt(), objective);
  means.happen(outcome.verdict === 'pass' ? 'passed' : 'fell_short');
  means.happen(outcome.status === 'incomplete' ? 'cannot_judge' : 'out_of_chances');
  return outcome;
}
