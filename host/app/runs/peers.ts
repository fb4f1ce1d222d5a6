import { listPeers, type Peer } from '../../lanes/live-runs.ts';
import { treeOf } from '../../lanes/tree.ts';

/** The user's live conversations and goals, in every workspace, oldest first. */
export function describePeers(): Peer[] {
  return listPeers().map(({ workspace, owner, record, entries }) => {
    const { runId, kind, goal, status, startedAt, usage } = record;
    const state = status === 'running' ? 'working' : 'idle';
    return {
      runId,
      kind,
      state,
      pid: owner?.pid ?? null,
      workspace,
      goal,
      startedAt,
      usage,
      lanes: treeOf(workspace, entries),
    };
  });
}
