// The checks that a commit must pass to reach the branch. Each runs in a fresh copy that no lane has touched.
import { join } from 'node:path';
import { MossError } from '../../shared/error.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { fileRestriction } from '../policy/files.ts';
import { moveTo } from '../policy/policy.ts';
import { judgeAttempt } from '../goal/acceptance/attempt.ts';
import { grantOf } from '../goal/child/child.ts';
import { drawUpTerms } from '../goal/pursue.ts';
import { readDiff, type Diff } from '../review/diff.ts';
import { countFindings, isBlocking, saveReview } from '../review/record.ts';
import { describeFinding, describeShortfall, judgeDiff, partsOf } from '../review/reviewer.ts';
import { nameSome } from '../goal/seals/describe.ts';
import type { Copy } from './copy.ts';
import type { Candidate, Ground, Happening } from './machine.ts';
import {
  freshName,
  goalFor,
  inCopy,
  laneLimits,
  openCopy,
  refuseIfCutShort,
  tell,
  type Workshop,
} from './workshop.ts';

const OUTPUT_LINES = 16;

/** The seals are those of the base, so a commit that changes what judges it cannot pass. */
async function accept(shop: Workshop, copy: Copy, candidate?: Candidate): Promise<Happening> {
  const { agent, run, options } = shop;
  const terms = await drawUpTerms(
    run.id,
    copy.folder,
    goalFor(shop, run.record.goal, candidate?.item),
    shop.budget,
  );
  if (candidate) await copy.checkOut(candidate.commit);
  const policy = grantOf(agent.policy, { limits: laneLimits(shop), folder: copy.folder });
  const { verdict, reason, feedback } = await judgeAttempt({ run, terms, policy, signal: options.signal });
  if (verdict === 'pass') return { type: 'passed' };
  const printed = feedback.split('\n').slice(1).slice(-OUTPUT_LINES);
  return { type: 'fell_short', reason: [reason, ...printed].join('\n') };
}

export function testStart(shop: Workshop, ground: Ground): Promise<Happening> {
  tell(shop, `Testing the start, ${ground.base.slice(0, 8)}: ${shop.accept}`);
  return inCopy(openCopy(shop, 'judged', ground, shop.setup), async (copy) => {
    const happening = await accept(shop, copy);
    shop.litter = await copy.added(ground.base);
    return happening;
  });
}

export function verify(shop: Workshop, candidate: Candidate): Promise<Happening> {
  tell(shop, `Testing the commit for item ${candidate.item.id}, in a clean copy.`);
  return inCopy(openCopy(shop, 'judged', candidate.ground, shop.setup), async (copy) => {
    const happening = await accept(shop, copy, candidate);
    if (happening.type !== 'fell_short') return happening;
    const lead = "It passed in the lane's copy, but not in a clean one, which lacks what git ignores:";
    return { ...happening, reason: `${lead} ${happening.reason}` };
  });
}

/** Rejects changes that are forbidden whatever the reviewer says. A lane's script can write where its tools cannot. */
function objectionTo({ agent, branch }: Workshop, { files, unread, text }: Diff): string | undefined {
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

function partsOrWhyNot(shop: Workshop, diff: Diff): string[] | string {
  try {
    return objectionTo(shop, diff) ?? partsOf(shop, shop.branch.repository.root, diff);
  } catch (error) {
    if (error instanceof MossError) return error.message;
    throw error;
  }
}

export async function review(shop: Workshop, { item, ground, commit }: Candidate): Promise<Happening> {
  const { agent, run, branch, options } = shop;
  const diff = await readDiff(branch.repository, { commit });
  const parts = partsOrWhyNot(shop, diff);
  if (typeof parts === 'string') return { type: 'fell_short', reason: parts };
  const notes = [
    `It is to do all of this, and nothing else. If it does not, that is an important finding.\n${item.task}`,
    'The files on disk are as they were before the change.',
  ];
  const request = { name: freshName(shop, 'review'), diff, parts, notes };
  // In the base, since a changed AGENTS.md would otherwise instruct its own reviewer.
  const judgement = await inCopy(openCopy(shop, 'reviewed', ground), ({ folder }) =>
    judgeDiff({ agent, run, policy: moveTo(agent.policy, folder) }, request, options),
  );
  const { summary, findings, shortfall } = judgement;
  if (shortfall) refuseIfCutShort(shop, shortfall);
  const blocking = findings.filter(isBlocking).map(describeFinding);
  if (blocking.length > 0)
    return { type: 'fell_short', reason: ['The review found:', ...blocking].join('\n') };
  if (shortfall) return { type: 'fell_short', reason: describeShortfall(shortfall) };
  tell(shop, `The review passed, with ${countFindings(findings)}.`);
  const { hash, files, unread } = diff;
  const origin = { runId: run.id, model: agent.model.id, at: Date.now() };
  await saveReview(branch.repository.root, { hash, ...origin, files, unread, summary, findings });
  return { type: 'passed' };
}
