// The checks that a commit must pass to reach the branch. Each runs in a fresh copy that no lane has touched.
import { join } from 'node:path';
import { MossError } from '../../shared/error.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { fileRestriction } from '../policy/files.ts';
import { moveTo } from '../policy/policy.ts';
import { judgeAttempt } from '../goal/acceptance/attempt.ts';
import { grantOf } from '../goal/child/setup.ts';
import { drawUpTerms } from '../goal/pursue.ts';
import { readDiff, type Diff } from '../review/diff.ts';
import { countFindings, isBlocking, saveReview } from '../review/record.ts';
import { describeFinding } from '../goal/reviewer/finding.ts';
import { describeShortfall, judgeDiff } from '../goal/reviewer/reviewer.ts';
import { partsOf } from '../review/request.ts';
import { nameSome } from '../goal/seals/describe.ts';
import type { Copy } from './copy.ts';
import type { Candidate, Baseline, EvolveEvent } from './machine.ts';
import {
  freshName,
  goalFor,
  inCopy,
  laneLimits,
  openCopy,
  refuseIfCutShort,
  tell,
  type EvolveContext,
} from './context.ts';

const OUTPUT_LINES = 16;

/** The seals are those of the base, so a commit that changes what judges it cannot pass. */
async function accept(context: EvolveContext, copy: Copy, candidate?: Candidate): Promise<EvolveEvent> {
  const { agent, run, options } = context;
  const terms = await drawUpTerms(
    run.id,
    copy.folder,
    goalFor(context, run.record.goal, candidate?.item),
    context.budget,
  );
  if (candidate) await copy.checkOut(candidate.commit);
  const policy = grantOf(agent.policy, { limits: laneLimits(context), folder: copy.folder });
  const { verdict, reason, feedback } = await judgeAttempt({ run, terms, policy, signal: options.signal });
  if (verdict === 'pass') return { type: 'passed' };
  const printed = feedback.split('\n').slice(1).slice(-OUTPUT_LINES);
  return { type: 'fell_short', reason: [reason, ...printed].join('\n') };
}

export function testStart(context: EvolveContext, baseline: Baseline): Promise<EvolveEvent> {
  tell(context, `Testing the start, ${baseline.base.slice(0, 8)}: ${context.accept}`);
  return inCopy(openCopy(context, 'judged', baseline, context.setup), async (copy) => {
    const event = await accept(context, copy);
    context.litter = await copy.added(baseline.base);
    return event;
  });
}

export function verify(context: EvolveContext, candidate: Candidate): Promise<EvolveEvent> {
  tell(context, `Testing the commit for item ${candidate.item.id}, in a clean copy.`);
  return inCopy(openCopy(context, 'judged', candidate.baseline, context.setup), async (copy) => {
    const event = await accept(context, copy, candidate);
    if (event.type !== 'fell_short') return event;
    const lead = "It passed in the lane's copy, but not in a clean one, which lacks what git ignores:";
    return { ...event, reason: `${lead} ${event.reason}` };
  });
}

/** Rejects changes that are forbidden whatever the reviewer says. A lane's script can write where its tools cannot. */
function objectionTo({ agent, branch }: EvolveContext, { files, unread, text }: Diff): string | undefined {
  const forbidden = files.filter(
    (path) =>
      fileRestriction(agent.policy, 'write_file', 'write', join(branch.repository.root, path))?.action ===
      'deny',
  );
  if (forbidden.length > 0) return `It changes ${nameSome(forbidden)}, which the rules forbid.`;
  if (unread.length > 0)
    return `It holds ${nameSome(unread)}, which is not text, so no review could read it.`;
  const added = text.match(/^\+.*/gm)?.join('\n') ?? '';
  return maskSecrets(added) === added ? undefined : "It holds one of the user's keys.";
}

function partsOrWhyNot(context: EvolveContext, diff: Diff): string[] | string {
  try {
    return objectionTo(context, diff) ?? partsOf(context, context.branch.repository.root, diff);
  } catch (error) {
    if (error instanceof MossError) return error.message;
    throw error;
  }
}

export async function review(
  context: EvolveContext,
  { item, baseline, commit }: Candidate,
): Promise<EvolveEvent> {
  const { agent, run, branch, options } = context;
  const diff = await readDiff(branch.repository, { commit });
  const parts = partsOrWhyNot(context, diff);
  if (typeof parts === 'string') return { type: 'fell_short', reason: parts };
  const notes = [
    `It is to do all of this, and nothing else. If it does not, that is an important finding.\n${item.task}`,
    'The files on disk are as they were before the change.',
  ];
  const request = { name: freshName(context, 'review'), diff, parts, notes };
  // In the base, since a changed AGENTS.md would otherwise instruct its own reviewer.
  const judgement = await inCopy(openCopy(context, 'reviewed', baseline), ({ folder }) =>
    judgeDiff({ agent, run, policy: moveTo(agent.policy, folder) }, request, options),
  );
  const { summary, findings, shortfall } = judgement;
  if (shortfall) refuseIfCutShort(context, shortfall);
  const blocking = findings.filter(isBlocking).map(describeFinding);
  if (blocking.length > 0)
    return { type: 'fell_short', reason: ['The review found:', ...blocking].join('\n') };
  if (shortfall) return { type: 'fell_short', reason: describeShortfall(shortfall) };
  tell(context, `The review passed, with ${countFindings(findings)}.`);
  const { hash, files, unread } = diff;
  const origin = { runId: run.id, model: agent.model.id, at: Date.now() };
  await saveReview(branch.repository.root, { hash, ...origin, files, unread, summary, findings });
  return { type: 'passed' };
}
