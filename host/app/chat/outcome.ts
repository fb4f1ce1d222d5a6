// How a conversation without an acceptance ends. The model's words play no part: only what changed, and
// which of the project's own checks ran afterwards.
import { Exit } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import type { Change } from '../../workspace/snapshot.ts';
import { standing } from '../../conversation/history.ts';
import type { Stop } from '../../conversation/loop.ts';
import { entriesOf, lastEntry, type Entry } from '../../ledger/events.ts';
import { resumeCommand } from '../../ledger/fold.ts';
import { judged } from '../../ledger/outcome.ts';
import type { Outcome } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { nameSome } from '../../goal/seals/describe.ts';
import { checkFor } from './project-checks.ts';
import { unseenWork } from './unseen-work.ts';

const ADD_ACCEPTANCE = 'Look at the changes, or have a command judge them: moss goal "…" --accept COMMAND';

interface CheckRun {
  check: string;
  passed: boolean;
  /** Where it stands in the log. */
  index: number;
}

function latestRuns(log: Entry[], workspace: string): CheckRun[] {
  const checks = lastEntry(log, 'checks_found')?.commands ?? [];
  const latest = new Map<string, CheckRun>();
  for (const [index, entry] of log.entries()) {
    if (entry.type !== 'tool_finished' || !entry.ran) continue;
    const check = checkFor(entry.ran.command, checks, workspace);
    if (check !== undefined)
      latest.set(check, { check, index, passed: entry.ran.exitCode === 0 && !entry.isError });
  }
  return [...latest.values()];
}

/** Without the checkpoint that follows a check, nobody knows what it ran on. */
function isCurrent(log: Entry[], workspace: string, { index }: CheckRun): boolean {
  const later = log.slice(index + 1);
  // Lanes and the observer write to the log at any time.
  const next = later.find(({ type }) => !['spent', 'notice', 'child_enrolled', 'lane_ended'].includes(type));
  return next?.type === 'checkpoint' && changesIn(workspace, later)?.size === 0;
}

/** What had changed when a check began: a rewritten one could put itself back as it runs. */
function changesAtStart(log: Entry[], workspace: string, index: number): Map<string, Change> {
  const earlier = entriesOf(log.slice(0, index), 'checkpoint');
  const closed = earlier.map((entry) => (entry === earlier.at(-1) ? { ...entry, open: false } : entry));
  return changesIn(workspace, closed) ?? new Map();
}

async function judgeChanges(log: Entry[], workspace: string, changes: Map<string, Change>): Promise<Outcome> {
  const changed = `${plural(changes.size, 'file')} changed (${nameSome([...changes.keys()])})`;
  const unverified = (why: string): Outcome => judged('inconclusive', `${changed}, ${why}`, ADD_ACCEPTANCE);
  const runs = latestRuns(log, workspace);
  const current = runs.filter((run) => isCurrent(log, workspace, run));
  const failed = current.find(({ passed }) => !passed) ?? runs.find(({ passed }) => !passed);
  if (failed && current.includes(failed)) return judged('fail', `${changed}, and \`${failed.check}\` fails.`);
  if (failed) return unverified(`and \`${failed.check}\` failed when it last ran.`);
  if (current.length === 0) return unverified("and none of the project's checks passed afterwards.");
  const passed = current.map(({ check }) => `\`${check}\``).join(' and ');
  const { changedJudges } = await import('./changed-judges.ts');
  const judges = current.flatMap(({ check, index }) =>
    [changes, changesAtStart(log, workspace, index)].flatMap((found) =>
      changedJudges(workspace, check, found),
    ),
  );
  if (judges.length > 0)
    return unverified(
      `and ${passed} passed, but the model changed the check itself (${nameSome([...new Set(judges)])}).`,
    );
  // The model chose which check to run.
  return { ...judged('pass', `${changed}, and ${passed} passed afterwards.`), authority: 'model' };
}

/** `from` is where the latest prompt stands in the log. */
function judgeUnchanged(log: Entry[], workspace: string, from: number): Outcome {
  const failed = latestRuns(log, workspace).find(({ passed, index }) => !passed && index > from);
  const unseen = unseenWork(log, () => true);
  const unchanged =
    unseen.length === 0 ? 'No files changed' : 'No change in the workspace, ignored files aside';
  if (failed) {
    const others = unseenWork(log, (command) => command !== failed.check);
    return judged('fail', [`${unchanged}, and \`${failed.check}\` fails.`, ...others].join(' '));
  }
  const refused = entriesOf(log.slice(from), 'permission_decided').filter(({ allowed }) => !allowed);
  const lastCalls = log.findLastIndex((entry) => entry.type === 'turn' && entry.message.toolCalls.length > 0);
  const unanswered = refused.findLast(({ by }) => by === 'nobody');
  if (unanswered && log.indexOf(unanswered) > lastCalls) {
    return {
      status: 'blocked',
      verdict: null,
      exitCode: Exit.unproven,
      reason: [unanswered.reason, ...unseen].join(' '),
    };
  }
  const refusals = refused.length > 0 ? [`${plural(refused.length, 'call')} refused.`] : [];
  const reason = [`${unchanged}.`, ...refusals, ...unseen].join(' ');
  return { status: 'completed', verdict: null, exitCode: Exit.ok, reason };
}

/** What the whole conversation has left in the workspace, over all of its prompts. */
export async function workOutcome({ entries, workspace }: Run): Promise<Outcome> {
  const log = standing(entries);
  const changes = changesIn(workspace, log);
  if (!changes)
    return judged('inconclusive', 'Without checkpoints, moss cannot tell what changed.', ADD_ACCEPTANCE);
  if (changes.size > 0) {
    const outcome = await judgeChanges(log, workspace, changes);
    // The project's checks say nothing of a board.
    return { ...outcome, reason: [outcome.reason, ...unseenWork(log, () => false)].join(' ') };
  }
  const prompt = log.findLastIndex((entry) => entry.type === 'user_message' && entry.from === 'user');
  return judgeUnchanged(log, workspace, Math.max(0, prompt));
}

/**
 * An outcome speaks of the whole conversation. It is news if it differs from the last one that judged the work,
 * or if files changed or a check ran since then. `start` is where the latest prompt's entries begin.
 */
export function isNews({ entries, workspace }: Run, start: number, outcome: Outcome): boolean {
  const told = entries
    .slice(0, start)
    .findLastIndex(
      (entry) => entry.type === 'run_ended' && !['interrupted', 'incomplete'].includes(entry.status),
    );
  const earlier = entries[told];
  if (earlier?.type !== 'run_ended' || earlier.status !== outcome.status) return true;
  const since = entries.slice(told);
  const checks = entriesOf(entries, 'checks_found').slice(-1);
  return changesIn(workspace, since)?.size !== 0 || latestRuns([...checks, ...since], workspace).length > 0;
}

export async function chatOutcome(run: Run, { reason, text }: Stop): Promise<Outcome> {
  if (reason === 'answered' || reason === 'tool') return workOutcome(run);
  const next = resumeCommand(run.record) + (reason === 'limit' ? '' : ' "what to do instead"');
  return {
    status: reason === 'refused' ? 'blocked' : 'incomplete',
    verdict: null,
    exitCode: Exit.unproven,
    reason: text,
    next,
  };
}
