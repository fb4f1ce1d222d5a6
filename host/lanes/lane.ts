// One lane from start to end: its copy of the files, its child run, and the merge.
import { resolve } from 'node:path';
import { plural } from '../../shared/text.ts';
import type { Agent } from '../conversation/agent.ts';
import type { Conversation } from '../conversation/conversation.ts';
import type { LaneEnd } from '../ledger/events/lanes.ts';
import type { RunRecord } from '../ledger/record.ts';
import { decide } from '../policy/decide.ts';
import { confinementOf, narrow, withAnyTool } from '../policy/policy.ts';
import { runChild } from '../goal/child/child.ts';
import { storedChild, type ChildResult, type ChildSpec } from '../goal/child/setup.ts';
import { mergeWorktree } from '../goal/child/merge.ts';
import { changesInWorktree, hasWorktree, openWorktree, worktreeOf } from '../goal/child/worktree.ts';
import { nameSome } from '../goal/seals/describe.ts';
import { resolveEntry } from '../tools/files/path.ts';
import type { Orders } from './orders.ts';
import { describeEnd, type Lane } from './roster.ts';

export interface LaneParent {
  agent: Agent;
  /** Its policy and model, as they are when a lane starts, are what the lane narrows and uses. */
  conversation: Conversation;
}

export interface LaneResult {
  state: LaneEnd;
  reason: string;
  report: string;
  /** Set if everything in the worktree is in the workspace too, so that it can be deleted. */
  isSpent?: boolean;
  hasMerged?: boolean;
}

const LANE_PROMPT =
  'You are a lane: another run gave you this task, and sees only your last reply. Make that a short, whole report.';
const COPY_PROMPT =
  'The workspace is your own copy, without the files that git ignores. moss merges your changes back: do not commit, and stay inside it.';

/** An acceptance needs a copy too: its seals would otherwise undo the parent's own edits to a test. */
function needsCopy({ conversation }: LaneParent, { member, role }: Orders): boolean {
  const policy = narrow(conversation.policy, role.limits);
  const isFrozen =
    confinementOf(policy) === 'read-only' ||
    [policy, conversation.policy].some(({ mode }) => mode === 'plan');
  return !isFrozen || member.accept !== undefined || member.check !== undefined;
}

async function specOf(orders: Orders, earlier: Lane[], folder: string | undefined): Promise<ChildSpec> {
  const { member, role, childName } = orders;
  const { name, task, accept, author, device, budget } = member;
  const check =
    member.check === undefined || folder === undefined
      ? undefined
      : (await import('../check/definition/file.ts')).loadCheck(resolve(folder, member.check));
  const board = device === undefined ? '' : `Your board is ${device}.`;
  return {
    name: childName,
    task: [task, ...earlier.map(describeEnd)].join('\n\n'),
    prompt: [LANE_PROMPT, `Your name is ${name}.`, board, folder && COPY_PROMPT, role.prompt]
      .filter(Boolean)
      .join(' '),
    limits: role.limits,
    acceptance: accept === undefined && !check ? undefined : { accept, check, author },
    budget,
    folder,
    device,
  };
}

/** A run has an authority only if it has an acceptance. */
function stateOf({ verdict, status, authority }: RunRecord): LaneEnd {
  if (verdict === 'pass') return 'verified';
  if (verdict === 'fail') return 'failed';
  return status === 'unverified' && authority === null ? 'reported' : 'stopped';
}

/** The parent's rules and seals decide each path, whatever the lane's shell did in its copy. */
async function bringHome(
  { conversation }: LaneParent,
  worktree: string,
  { record }: ChildResult,
): Promise<Partial<LaneResult>> {
  const { run, policy } = conversation;
  const changes = await changesInWorktree(worktree, storedChild(run.workspace, record.runId)?.entries ?? []);
  if (changes.size === 0) return { reason: 'It left no change to merge.', isSpent: true };
  if (!['verified', 'reported'].includes(stateOf(record)))
    return {
      reason: `Nothing was merged; its changes to ${nameSome([...changes.keys()])} are in ${worktree}.`,
    };

  const refusal = (path: string): string | undefined => {
    const write = { kind: 'write', path: resolveEntry('/', path) } as const;
    // Only the parent's write rules matter here, not which tools it has.
    const { action, reason } = decide(withAnyTool(conversation.policy), 'write_file', [write]);
    return action === 'deny' ? reason.replace(/\.$/, '') : undefined;
  };
  const { merged, left } = await conversation.changeFiles([...changes.keys()], () =>
    mergeWorktree({ folder: policy.workspace, worktree }, changes, refusal),
  );
  const taken = merged.length > 0 ? `Merged ${plural(merged.length, 'file')}: ${nameSome(merged)}.` : '';
  const hasMerged = merged.length > 0;
  if (left.length === 0) return { reason: taken, isSpent: true, hasMerged };
  const list = nameSome(left.map(({ path, reason }) => `${path} (${reason})`));
  return {
    state: 'conflict',
    hasMerged,
    reason: `${taken} Not merged: ${list}. The lane's side is in ${worktree}.`.trim(),
  };
}

/** `earlier` are the lanes whose reports it gets. Undefined where the signal paused it. */
export async function runLane(
  host: LaneParent,
  orders: Orders,
  earlier: Lane[],
  signal: AbortSignal,
): Promise<LaneResult | undefined> {
  const { conversation } = host;
  const { run } = conversation;
  const worktree = worktreeOf(run.workspace, orders.worktreeId);
  const isCopied = hasWorktree(worktree) || needsCopy(host, orders);
  // A copy of a file that the parent may not read would be a way to read it.
  const mayRead = (path: string): boolean =>
    decide(withAnyTool(conversation.policy), 'read_file', [{ kind: 'read', path }]).action === 'allow';
  if (isCopied)
    await conversation.betweenCalls(() => openWorktree(conversation.policy.workspace, worktree, mayRead));

  const spec = await specOf(orders, earlier, isCopied ? worktree : undefined);
  if (signal.aborted) return undefined;
  const parent = { agent: { ...host.agent, model: conversation.model }, run, policy: conversation.policy };
  const { name } = orders.member;
  const onConversation = (own: Conversation): void => void conversation.lanes.set(name, own);
  const result = await runChild(parent, spec, { signal, onConversation }).finally(() =>
    conversation.lanes.delete(name),
  );
  if (signal.aborted) return undefined;
  const { record, report } = result;
  const files = isCopied ? await bringHome(host, worktree, result) : {};
  const reason = `${record.reason} ${files.reason ?? ''}`.trim();
  return { state: stateOf(record), ...files, reason, report };
}
