import type { Command } from 'commander';
import { formatDuration } from '../../../shared/duration.ts';
import { listPeers } from '../../lanes/presence.ts';
import { describeCost, rowsOf, treeOf } from '../../lanes/tree.ts';
import { oneLine } from '../../view/line.ts';
import { note, print, printJson } from '../print.ts';
import { formatTable } from '../../view/table.ts';

function list({ json }: { json?: boolean }): void {
  const peers = listPeers().map(({ id, workspace, pid = null, record, entries }) => {
    const { kind, goal, status, startedAt, usage } = record;
    const state = status === 'running' ? 'working' : 'idle';
    return {
      runId: id,
      kind,
      state,
      pid,
      workspace,
      goal,
      startedAt,
      usage,
      lanes: treeOf(workspace, entries),
    };
  });
  if (json) return printJson({ version: 1, peers });
  if (peers.length === 0) return note('No run of yours is live.');
  const blocks = peers.map(({ runId, kind, state, workspace, goal, startedAt, usage, lanes }) =>
    [
      formatTable(
        [],
        [
          [
            { text: runId, style: 'bold' },
            kind,
            state,
            formatDuration(Date.now() - startedAt),
            describeCost(usage),
            workspace,
          ],
        ],
      ),
      oneLine(goal, 100),
      ...(lanes.length > 0 ? [formatTable([], rowsOf(lanes))] : []),
    ].join('\n'),
  );
  return print(blocks.join('\n\n'));
}

export function define(command: Command): void {
  command
    .description('List your live conversations and goals, in every project, with their lanes.')
    .option('--json', 'print them as JSON')
    .action(list);
}
