import { formatDuration } from '../../shared/duration.ts';
import type { Peer } from '../lanes/live-runs.ts';
import { describeCost, rowsOf } from '../lanes/tree.ts';
import { oneLine } from './line.ts';
import { formatTable } from './table.ts';

/** A live run, with a row for each of its lanes. */
export function formatPeer({ runId, kind, state, workspace, goal, startedAt, usage, lanes }: Peer): string {
  const age = formatDuration(Date.now() - startedAt);
  return [
    formatTable([], [[{ text: runId, style: 'bold' }, kind, state, age, describeCost(usage), workspace]]),
    oneLine(goal, 100),
    ...(lanes.length > 0 ? [formatTable([], rowsOf(lanes))] : []),
  ].join('\n');
}
