// The last lines of a session: the commands that lead back into its work.
import { listRuns } from '../app/runs/list.ts';
import { dim } from '../view/colour.ts';
import type { Block } from './screen.ts';
import type { Session } from './session.ts';
import { fitting } from './views/layout.ts';
import { kindOf } from './views/verdict.ts';

const RECENT_RUNS = 20;

/** Undefined where there is nothing to go on with. */
export function farewellView({ workspace, runIds, chat, mainChat }: Session): Block | undefined {
  const recent = runIds.size > 0 ? listRuns({ workspace, tasksOnly: true, limit: RECENT_RUNS }) : [];
  const paused = recent.find(
    ({ runId, status }) => runIds.has(runId) && (status === 'interrupted' || status === 'incomplete'),
  );
  const ways = [
    ...(paused ? [{ id: paused.runId, what: `the ${kindOf(paused)}` }] : []),
    ...(mainChat?.prompts.length ? [{ id: mainChat.run.id, what: 'the main conversation' }] : []),
    ...(chat?.prompts.length
      ? [{ id: chat.run.id, what: mainChat ? 'this tangent' : 'this conversation' }]
      : []),
  ];
  if (ways.length === 0) return undefined;
  return (width) =>
    ways.flatMap(({ id, what }) => [dim(`  To go on with ${what}:`), fitting(width, `  moss resume ${id}`)]);
}
