// A review as a run of its own.
import { isInModelsShell } from '../workspace/shell/models-shell.ts';
import { Exit } from '../../shared/error.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { plural } from '../../shared/text.ts';
import type { Agent } from '../conversation/agent.ts';
import { cutShort, judged } from '../ledger/outcome.ts';
import type { Outcome, RunRecord, Gate } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import type { GoalOptions } from '../goal/pursue.ts';
import { nameSome } from '../goal/seals/describe.ts';
import { readChange, readDiff, type DiffScope } from './diff.ts';
import { countFindings, isBlocking, type Review, saveReview, withEarlier } from './record.ts';
import { Repository } from './repository.ts';
import { describeFinding } from '../goal/reviewer/finding.ts';
import { describeShortfall, judgeDiff, type DiffJudgement } from '../goal/reviewer/reviewer.ts';
import { partsOf } from './request.ts';

export interface ReviewOptions extends GoalOptions, DiffScope {
  /** What the change is meant to do, or what to look at most. */
  focus?: string;
}

export interface ReviewResult {
  record: RunRecord;
  /** What was submitted. Only `record.verdict` says whether that was of the whole diff. */
  review: Review;
}

const MEND = 'Mend them, then review again. If one is wrong: moss review dismiss NUMBER --reason "why"';

function outcomeOf(
  { findings, files, hash }: Review,
  { shortfall, findings: fresh }: DiffJudgement,
): Outcome {
  const isOnlyEarlier = findings.some(isBlocking) && !fresh.some(isBlocking);
  const earlier = isOnlyEarlier ? ' An earlier review of this diff found what fails it.' : '';
  const reason = `${plural(files.length, 'file')} in diff ${hash.slice(0, 12)}: ${countFindings(findings)}.${earlier}`;
  const missing = shortfall && describeShortfall(shortfall);
  if (findings.some(isBlocking)) return judged('fail', [reason, missing].join(' ').trim(), MEND);
  if (!missing) return judged('pass', reason);
  return {
    ...judged('inconclusive', missing, 'moss review'),
    status: 'incomplete',
    exitCode: shortfall.exitCode || Exit.unproven,
  };
}

function notesFor({ focus, commit, staged }: ReviewOptions): string[] {
  return [
    ...(focus?.trim() ? [`The user says: ${focus}`] : []),
    ...(commit !== undefined || staged
      ? ['The files on disk may have changed since. Where they differ, the diff is right.']
      : []),
  ];
}

/** Undefined where there is no change to review. Throws only before a run exists. */
export async function reviewChange(agent: Agent, options: ReviewOptions): Promise<ReviewResult | undefined> {
  const repository = await Repository.around(agent.workspace);
  const diff = await readDiff(repository, options);
  const { hash, files, unread } = diff;
  if (files.length === 0) return undefined;
  const request = {
    name: 'reviewer',
    diff,
    parts: partsOf({ agent }, repository.root, diff),
    notes: notesFor(options),
  };
  const model = agent.model.id;
  const run = Run.start(
    agent.workspace,
    { kind: 'review', goal: `Review ${nameSome(files)}`, model, authority: 'model' },
    options.listener,
  );
  const note = (kind: Extract<Gate, { gate: 'review' }>['kind'], reason: string): void =>
    run.append({ type: 'gate', gate: 'review', kind, reason });
  let review: Review = {
    hash,
    runId: run.id,
    model,
    at: Date.now(),
    files,
    unread,
    summary: '',
    findings: [],
  };

  async function conclude(): Promise<Outcome> {
    if (unread.length > 0) note('unread', `Not text, so named but not read: ${nameSome(unread)}.`);
    const judgement = await judgeDiff({ agent, run }, request, options);
    const findings = judgement.findings.map((finding) => ({
      ...finding,
      message: maskSecrets(finding.message),
    }));
    const summary = maskSecrets(judgement.summary);
    review = withEarlier(repository.root, { ...review, summary, findings, isWhole: !judgement.shortfall });
    const outcome = outcomeOf(review, judgement);
    for (const finding of review.findings) run.append({ type: 'notice', text: describeFinding(finding) });
    if (outcome.verdict === 'inconclusive') return outcome;
    // The model could retry until a review passes, or choose the endpoint.
    if (isInModelsShell())
      note('unrecorded', 'This ran in a shell that moss started, so "moss review check" does not count it.');
    else await saveReview(repository.root, review);
    if (outcome.verdict === 'fail' || (await readChange(repository, options)).hash === hash) return outcome;
    return judged('inconclusive', 'The diff changed while it was reviewed.', 'moss review');
  }

  const outcome = await conclude().catch((error: unknown) => cutShort(run.record, error, options.signal));
  return { record: run.end(outcome), review };
}
