// What every child run is given: an id, limits and a share of the budget. A goal's own reviewer is one too.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, ConversationSpec } from '../../conversation/agent.ts';
import type { Tool } from '../../conversation/tool.ts';
import { entriesOf, lastEntry, type Listener } from '../../ledger/events.ts';
import { LOG_FILE } from '../../ledger/log.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { newRunId, type Run } from '../../ledger/run.ts';
import { loadRun, runsFolder, type StoredRun } from '../../ledger/store.ts';
import { moveTo, narrow, type Limits, type Policy } from '../../policy/policy.ts';
import { hasSandbox } from '../../tools/shell/sandbox.ts';
import { withLimits } from '../budget.ts';
import { chargeAsItGoes, noteLineage, withinBudgets } from './account.ts';
import { relayActivity } from './activity.ts';
import { runForReport } from './report.ts';
import type { Budget, Goal } from '../goal.ts';
import type { GoalOptions } from '../pursue.ts';

export const CHILD_BUDGET = { maxRepairs: 3, maxTurns: 50, maxDurationMs: 60 * 60_000 } satisfies Budget;

export interface Parent {
  agent: Agent;
  /** It must stay open until the child has returned. */
  run: Run;
  /** What the parent itself may do, seals included. Default: the agent's. */
  policy?: Policy;
}

export interface ChildSpec {
  /** Unique among the parent's children. If the parent's log has this name already, that child is resumed. */
  name: string;
  task: string;
  /** Added to the system prompt. */
  prompt?: string;
  /** As for a conversation. */
  isBare?: boolean;
  limits?: Limits;
  /** Overrides CHILD_BUDGET. The limits are totals, so raising one lets a resumed child go on. */
  budget?: Partial<Budget>;
  /** Without one, the child ends `unverified`, with a report. */
  acceptance?: Omit<Goal, 'intent' | 'budget' | 'loop'>;
  /** A copy of the parent's folder to work in; a real path. The parent's rules and seals hold there too. */
  folder?: string;
  device?: string;
  tools?: Tool[];
}

export interface ChildOptions extends GoalOptions {
  /** As for a resumed goal. */
  reseal?: boolean;
}

export interface ChildResult {
  /** Only `verdict: 'pass'` says that the work is done. */
  record: RunRecord;
  /** The child's last reply. */
  report: string;
}

/** Records the child's id in the parent's log. From then on the child can be sent mail. */
export function enrolChild(parent: Run, name: string): string {
  const known = entriesOf(parent.entries, 'child_enrolled').find((entry) => entry.name === name);
  if (known) return known.childId;
  const childId = newRunId();
  parent.append({ type: 'child_enrolled', childId, name });
  return childId;
}

/** Undefined until the child has begun. */
export function storedChild(workspace: string, id: string): StoredRun | undefined {
  return existsSync(join(runsFolder(workspace), id, LOG_FILE)) ? loadRun(workspace, id) : undefined;
}

export function resultOf({ record, entries }: StoredRun): ChildResult {
  return { record, report: lastEntry(entries, 'turn')?.message.text ?? '' };
}

export function grantOf(
  policy: Policy,
  { limits = {}, folder }: Pick<ChildSpec, 'limits' | 'folder'>,
): Policy {
  const narrowed = narrow(folder === undefined ? policy : moveTo(policy, folder), limits);
  return narrowed.confinement === 'none' ? narrowed : { ...narrowed, hasSandbox: hasSandbox() };
}

function agentFor(parent: Parent, child: ChildSpec, budget: Budget): Agent {
  const { agent } = parent;
  const policy = grantOf(parent.policy ?? agent.policy, child);
  async function converse(spec: ConversationSpec): ReturnType<Agent['converse']> {
    noteLineage(spec.run, { parent: parent.run, budget });
    const conversation = await agent.converse({
      ...spec,
      policy: spec.policy ?? policy,
      isBare: spec.isBare ?? child.isBare,
      device: spec.device ?? child.device,
      tools: [...(child.tools ?? []), ...(spec.tools ?? [])],
      prompt: [child.prompt, spec.prompt].filter(Boolean).join('\n\n'),
    });
    conversation.model = withinBudgets(agent.model, spec.run);
    return conversation;
  }
  return { ...agent, policy, converse };
}

export function prepareChild(
  parent: Parent,
  spec: ChildSpec,
  options: ChildOptions,
): { id: string; agent: Agent; budget: Budget; stored: StoredRun | undefined; own: ChildOptions } {
  const { run } = parent;
  const budget = withLimits(CHILD_BUDGET, spec.budget);
  const agent = agentFor(parent, spec, budget);
  const id = enrolChild(run, spec.name);
  const stored = storedChild(run.workspace, id);
  const charge = chargeAsItGoes(run, id, stored?.entries ?? []);
  const relay = relayActivity(run, { childId: id, name: spec.name }, agent.policy.workspace);
  const listener: Listener = (event, runId) => {
    charge(event, runId);
    relay(event, runId);
    options.listener?.(event, runId);
  };
  return { id, agent, budget, stored, own: { ...options, listener, child: { id, parentId: run.id } } };
}

/** Runs a child that has no acceptance. */
export async function runReporter(
  parent: Parent,
  spec: ChildSpec,
  options: ChildOptions,
): Promise<ChildResult> {
  const { id, agent, budget, stored, own } = prepareChild(parent, spec, options);
  await runForReport(agent, { task: spec.task, budget, stored }, own);
  return resultOf(loadRun(parent.run.workspace, id));
}
