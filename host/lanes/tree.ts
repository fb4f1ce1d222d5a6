// The tree of a run's children, with the state and the cost of each.
import type { Usage } from '../../shared/message.ts';
import { plural } from '../../shared/text.ts';
import { entriesOf, type Entry } from '../ledger/events.ts';
import { NO_USAGE } from '../ledger/fold.ts';
import type { RunRecord } from '../ledger/record.ts';
import { storedChild } from '../goal/child/setup.ts';
import { rosterOf, type Lane } from './roster.ts';

export interface ChildNode {
  runId: string;
  name: string;
  role: string | null;
  /** How a lane ended; else `waiting`, `running` or `paused`. A child that is no lane has its run's status. */
  state: string;
  turns: number;
  /** With that of its own children. */
  usage: Usage;
  children: ChildNode[];
}

function stateOf(lane: Lane | undefined, record: RunRecord | undefined, isOrphan: boolean): string {
  if (lane?.end) return lane.end.state;
  if (lane && isOrphan) return 'cancelled';
  if (!record) return 'waiting';
  if (record.status === 'interrupted') return 'paused';
  return lane ? 'running' : record.status;
}

/** `hasEnded`: nothing will resume these entries' run, and so none of its open lanes. */
export function treeOf(workspace: string, entries: readonly Entry[], hasEnded = false): ChildNode[] {
  const lanes = rosterOf(entries);
  const assigned = new Set(entriesOf(entries, 'lane_assigned').map(({ childId }) => childId));
  return entriesOf(entries, 'child_enrolled').flatMap(({ childId, name }) => {
    const lane = lanes.find(({ id }) => id === childId);
    const isRewound = !lane && assigned.has(childId);
    if (isRewound) return [];
    const child = storedChild(workspace, childId);
    const { turns = 0, usage = NO_USAGE } = child?.record ?? {};
    const children = child ? treeOf(workspace, child.entries, hasEnded || lane?.end !== undefined) : [];
    return {
      runId: childId,
      name,
      role: lane?.role ?? null,
      state: stateOf(lane, child?.record, hasEnded),
      turns,
      usage,
      children,
    };
  });
}

export function describeCost({ inputTokens, outputTokens, costUsd }: Usage): string {
  const tokens =
    inputTokens === null || outputTokens === null
      ? 'tokens unknown'
      : plural(inputTokens + outputTokens, 'token');
  return costUsd ? `${tokens}, $${costUsd.toFixed(4)}` : tokens;
}

/** A row for each child: its name behind the tree's lines, its role, state, turns, cost and the end of its run's id. */
export function rowsOf(branches: ChildNode[], indent = ''): string[][] {
  return branches.flatMap(({ name, role, state, turns, usage, runId, children }, index) => {
    const isLast = index === branches.length - 1;
    const label = `${indent}${isLast ? '└─' : '├─'} ${name}`;
    return [
      [label, role ?? '', state, plural(turns, 'turn'), describeCost(usage), runId.slice(-6)],
      ...rowsOf(children, indent + (isLast ? '   ' : '│  ')),
    ];
  });
}
