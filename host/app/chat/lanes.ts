// The lanes of a session's conversation, or of the goal that is under way.
import type { Conversation } from '../../conversation/conversation.ts';
import { teamOf } from '../../lanes/lanes.ts';
import { openLanes } from '../../lanes/roster.ts';
import { describeCost, rowsOf, treeOf } from '../../lanes/tree.ts';
import { findRun } from '../../ledger/store.ts';
import type { ChatSession } from './session.ts';

export function latestLanes({
  workspace,
  runIds,
  conversations,
}: ChatSession): { goal: string; cost: string; rows: ReturnType<typeof rowsOf> } | undefined {
  const run = [...new Set([...conversations.map((open) => open.run.id), ...[...runIds].reverse()])]
    .map((id) => findRun(workspace, id))
    .find(({ entries }) => entries.some(({ type }) => type === 'child_enrolled'));
  return (
    run && {
      goal: run.record.goal,
      cost: describeCost(run.record.usage),
      rows: rowsOf(treeOf(workspace, run.entries)),
    }
  );
}

export const openLaneIds = ({ conversations }: ChatSession): string[] =>
  conversations.flatMap(({ run }) => openLanes(run.entries).map(({ id }) => id));

/** The names of the lanes that go on by themselves. */
export async function busyLanesOf(conversation: Conversation): Promise<string[]> {
  const names = openLanes(conversation.run.entries).map(({ name }) => name);
  return names.length === 0 || (await teamOf(conversation)).isPaused ? [] : names;
}

/** Until the next step of their conversation. Resolves when they stand still. */
export async function pauseLanes({ conversations }: ChatSession): Promise<void> {
  const leading = conversations.filter(({ run }) => openLanes(run.entries).length > 0);
  await Promise.all(leading.map(async (conversation) => (await teamOf(conversation)).pause()));
}

/** Without names, all of them. `interrupt` is called once they are cancelled, since it alone would only pause them. */
export async function stopLanes(
  { conversations }: ChatSession,
  names: string[] | undefined,
  interrupt: () => void,
): Promise<unknown[]> {
  const teams = await Promise.all(conversations.slice(0, names && 1).map(teamOf));
  const cancelling = Promise.all(teams.map((team) => team.cancel(names)));
  interrupt();
  return (await cancelling).flat();
}
