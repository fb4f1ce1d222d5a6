// The lanes of the conversation, or of the goal that is under way.
import { oneLine } from '../../view/line.ts';
import { formatTable } from '../../view/table.ts';
import type { Conversation } from '../../conversation/conversation.ts';
import { teamOf } from '../../lanes/lanes.ts';
import { describeCost, rowsOf, treeOf } from '../../lanes/status.ts';
import { findRun } from '../../ledger/store.ts';
import { splitWords, type SlashCommand } from '../command.ts';
import { truncateToWidth } from '../pi.ts';
import type { Session } from '../session.ts';

function conversationsOf({ steering, chat, mainChat }: Session): Conversation[] {
  return [...new Set([steering, chat, mainChat].flatMap((holder) => holder?.conversation ?? []))];
}

export const agents: SlashCommand = {
  name: 'agents',
  aliases: ['lanes'],
  summary: 'Show the lanes, with their state and cost',
  isInstant: true,
  run(session) {
    const { workspace, runIds } = session;
    const current = conversationsOf(session).map(({ run }) => run.id);
    const run = [...new Set([...current, ...[...runIds].reverse()])]
      .map((id) => findRun(workspace, id))
      .find(({ entries }) => entries.some(({ type }) => type === 'child_enrolled'));
    if (!run) return session.say('No lanes yet. Ask for a subagent or a team, and the model starts them.');
    const { goal, usage } = run.record;
    const table = formatTable([], rowsOf(treeOf(workspace, run.entries)));
    const lines = [`${oneLine(goal, 40)} (in all: ${describeCost(usage)})`, ...table.split('\n')];
    session.show((width) => lines.map((line) => truncateToWidth(`  ${line}`, width, '…')));
  },
};

export const stop: SlashCommand = {
  name: 'stop',
  usage: '[LANE…]',
  summary: 'Stop the reply and every lane, or the lanes named',
  isInstant: true,
  async run(session, text, signal) {
    const names = text === '' ? undefined : splitWords(text);
    const conversations = conversationsOf(session).slice(0, names && 1);
    const teams = await Promise.all(conversations.map(teamOf));
    // Cancelled before the interrupt, which would only pause a goal's lanes.
    const cancelling = Promise.all(teams.map((team) => team.cancel(names)));
    // On an idle session this command is itself the work.
    if (!names && session.work?.controller.signal !== signal) session.interrupt();
    const stopped = (await cancelling).flat();
    if (stopped.length === 0) session.say('No lane is at work.');
  },
};
