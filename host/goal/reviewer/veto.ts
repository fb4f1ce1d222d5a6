// A fresh reviewer reads the work behind a pass. It can take the pass away, and is never asked about anything else.
import { createHash } from 'node:crypto';
import { Exit, MossError } from '../../../shared/error.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import type { Agent } from '../../conversation/agent.ts';
import { changesNothing } from '../../conversation/deeds.ts';
import { entriesOf, type Entry, type EntryOf } from '../../ledger/events.ts';
import type { Model } from '../../model/model.ts';
import type { Policy } from '../../policy/policy.ts';
import { contractOf } from '../acceptance/contract.ts';
import type { Attempt, AttemptResult } from '../acceptance/finding.ts';
import { exhaustion, timeLeftMs } from '../budget.ts';
import { nameSome } from '../seals/describe.ts';
import { materialOf, notesOf, REVIEW_PROMPT } from './dossier.ts';
import { describeFinding } from './finding.ts';
import { describeShortfall, judgeDiff, splitFor } from './reviewer.ts';
import { type Work, workOf } from './work.ts';

type Review = Omit<EntryOf<'change_reviewed'>, 'at' | 'type'>;
type Answer = Pick<Review, 'result' | 'reason' | 'isInFiles'>;

const MOST_PARTS = 8;
const MOST_TURNS = 20;
const LONGEST_MS = 10 * 60_000;

const UNDO =
  'The acceptance passed, but this attempt cannot. Undo that, and do the whole job. If it cannot be done, or the intent does allow this, say so with task_blocked.';

const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);

const unanswered = (reason: string): Answer => ({ result: 'unanswered', reason, isInFiles: false });

/** A lane's list of tools does not name the reviewer's own. */
function withSubmit(policy: Policy): Policy {
  const { tools, parent } = policy;
  return { ...policy, tools: tools && [...tools, 'submit_review'], parent: parent && withSubmit(parent) };
}

/** The pass stands without a review, so it does not wait long for a provider that is down. */
function impatient(model: Model): Model {
  const reply: Model['reply'] = (request, options) => model.reply(request, { ...options, mostRetries: 2 });
  return new Proxy(model, { get: (target, key) => (key === 'reply' ? reply : Reflect.get(target, key)) });
}

async function ask(attempt: Attempt, agent: Agent, work: Work, passed: AttemptResult): Promise<Answer> {
  const { run, terms, policy, signal } = attempt;
  const spent = exhaustion({ ...terms.budget, maxTurns: undefined }, run.record);
  if (spent) return unanswered(spent.reason);
  run.announce({ type: 'progress', text: 'Reviewing the change' });
  const files = [...(work.files?.keys() ?? [])];
  const { text, unread } = materialOf(attempt, work);
  const parts = splitFor(agent.model, text);
  const request = {
    // A new name each time, since a child that is resumed would have lost what it submitted.
    name: `reviewer.${run.entries.length}`,
    diff: { files },
    parts: parts.slice(0, MOST_PARTS),
    notes: notesOf(attempt, passed),
    prompt: REVIEW_PROMPT,
    budget: {
      maxTurns: MOST_TURNS,
      maxDurationMs: Math.min(LONGEST_MS, timeLeftMs(terms.budget, run.record)),
    },
  };
  const { summary, findings, shortfall } = await judgeDiff(
    { agent: { ...agent, model: impatient(agent.model) }, run, policy: withSubmit(policy) },
    request,
    { signal },
  );
  const critical = findings.filter(({ severity }) => severity === 'critical');
  if (critical.length > 0) {
    const reason = maskSecrets(`The reviewer vetoed the pass: ${critical.map(describeFinding).join(' ')}`);
    return { result: 'vetoed', reason, isInFiles: critical.some(({ file = '' }) => files.includes(file)) };
  }
  if (shortfall) return unanswered(describeShortfall(shortfall));
  if (parts.length > MOST_PARTS)
    return unanswered('The change is too large, and its longest files were not read.');
  if (unread.length > 0)
    run.append({
      type: 'gate',
      gate: 'review',
      kind: 'unread',
      reason: `The reviewer was not shown ${nameSome(unread)}.`,
    });
  return {
    result: 'clear',
    reason: maskSecrets([summary, ...findings.map(describeFinding)].join('\n')),
    isInFiles: false,
  };
}

/** A workflow judges a step again once the others are done. The step's own work is then as it was. */
function hasPassedSinceWork(entries: readonly Entry[]): boolean {
  const since = entries.slice(entries.findLastIndex(({ type }) => type === 'turn') + 1);
  return entriesOf(since, 'run_ended').some(({ verdict }) => verdict === 'pass');
}

/** Gives `passed` back, or something worse. */
export async function reviewPass(attempt: Attempt, passed: AttemptResult): Promise<AttemptResult> {
  const { run, terms, agent } = attempt;
  if (!agent || terms.goal.review === false || run.record.turns === 0 || hasPassedSinceWork(run.entries))
    return passed;
  const work = workOf(run, terms);
  const acts = work.deeds.filter((deed) => !changesNothing(deed));
  // A contract is the model's work too, and one that cannot fail needs no change to pass.
  if (work.files?.size === 0 && acts.length === 0 && !contractOf(run.entries)) return passed;

  const edits = work.files ?? entriesOf(run.entries, 'tool_finished').flatMap(({ diff }) => diff ?? []);
  const [files, deeds] = [hashOf([...edits]), hashOf(acts)];
  const earlier = entriesOf(run.entries, 'change_reviewed');
  // Work that was answered for is not put to a second reviewer, who might happen to miss what the first one saw.
  const known =
    earlier.find(
      (one) => one.result === 'vetoed' && one.files === files && (one.isInFiles || one.deeds === deeds),
    ) ?? earlier.find((one) => one.result === 'clear' && one.files === files && one.deeds === deeds);
  const answer = known ?? (await ask(attempt, agent, work, passed));
  if (!known) run.append({ type: 'change_reviewed', ...answer, files, deeds });
  if (answer.result === 'clear') return passed;

  if (answer.result === 'vetoed') {
    const reason = known ? `${answer.reason} That change still stands.` : answer.reason;
    if (!known) run.append({ type: 'gate', gate: 'review', kind: 'vetoed', reason });
    return { ...passed, verdict: 'fail', reason, feedback: `${reason}\n${UNDO}` };
  }
  const reason = `No reviewer has judged the model's changes. ${answer.reason}`;
  if (!run.record.gates.some((gate) => gate.reason === reason))
    run.append({ type: 'gate', gate: 'review', kind: 'unreviewed', reason });
  if (earlier.findLast(({ result }) => result !== 'unanswered')?.result !== 'vetoed') return passed;
  const open = `A reviewer vetoed this work earlier, and none has seen whether that is mended. ${answer.reason}`;
  return {
    ...passed,
    verdict: 'inconclusive',
    reason: open,
    feedback: open,
    obstacle: new MossError(Exit.unproven, open),
  };
}
