// What the controller says to the model.
import { describeWorkload } from '../../shared/check/commands.ts';
import { deployPaths } from '../../shared/check/deployed.ts';
import type { Entry } from '../ledger/events.ts';
import { contractOf } from './acceptance/contract.ts';
import { describeClause } from '../ledger/events/goal.ts';
import type { AttemptResult } from './acceptance/finding.ts';
import { hasOwnAcceptance } from './goal.ts';
import { describeSeals } from './seals/describe.ts';
import type { Terms } from './terms.ts';

export const GOAL_PROMPT = `You are working on a goal. When you stop, moss itself runs the acceptance and tells you what fell short. Saying that it is done changes nothing.
Make the real behaviour right: do not special-case the acceptance or fake its figures.
Never trade quality for speed, unless the goal itself allows it: no skipped frames, smaller input, lower settings or old results given as new. Do the same work faster, as by better algorithms, caching, batching or threads.
If the goal cannot be reached honestly, call task_blocked and say why. That is a good outcome.`;

const DEFINE_IT =
  'No acceptance was given. First look at the project, and run or measure what is there. Then call task_define with what would show the goal reached, and record_evidence once for each metric. When you stop, moss runs again whatever your later edits made stale.';

function acceptanceOf({ goal }: Terms, entries: readonly Entry[]): string[] {
  const { check, accept, provider, objective, devices = [] } = goal;
  if (!hasOwnAcceptance(goal)) {
    const clauses = contractOf(entries);
    return clauses
      ? ['Your contract:', ...clauses.map((clause) => `- ${describeClause(clause)}`)]
      : [DEFINE_IT];
  }
  const steps = [
    ...(check?.hostBuild === undefined ? [] : [`runs \`${check.hostBuild}\` on this machine`]),
    ...(check?.deploy === undefined ? [] : [`deploys ${deployPaths(check).join(', ')}`]),
    ...(check?.build === undefined ? [] : [`builds there with \`${check.build}\``]),
  ];
  const first = steps.length > 0 ? `${steps.join(', ')} and ` : '';
  return [
    ...(check
      ? [`On ${devices.join(', ')}, moss ${first}measures \`${describeWorkload(check)}\`. It must hold:`]
      : []),
    ...(check?.expect.map((criterion) => `- ${criterion}`) ?? []),
    ...(check?.same ? [`- the same results as the untouched build, by ${JSON.stringify(check.same)}`] : []),
    ...(accept === undefined ? [] : [`This command must exit 0: ${accept}`]),
    ...(objective
      ? [
          `Beyond that, make ${objective.metric} as ${objective.better === 'higher' ? 'high' : 'low'} as you can. Make one improvement, and stop. moss measures it against the best so far, keeps it if all of this holds and the gain is beyond the noise, and otherwise puts the best back. Then you go on.`,
        ]
      : []),
    ...(provider ? [`The user's judge "${provider.name}" must accept the work.`] : []),
  ];
}

/** The first message, and what a compaction keeps. */
export function briefOf(terms: Terms, entries: readonly Entry[]): string {
  const sealed = describeSeals(terms.seals).map((line) => `- ${line}`);
  return [
    terms.goal.intent,
    acceptanceOf(terms, entries).join('\n'),
    ['Sealed; a change to any of these fails the attempt. You may add tests.', ...sealed].join('\n'),
  ].join('\n\n');
}

export function repairRequest({ feedback }: AttemptResult): string {
  return `The acceptance did not pass.\n\n${feedback}\n\nFind the cause, and mend it.`;
}
