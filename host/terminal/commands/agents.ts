// The lanes of the conversation, or of the goal that is under way.
import { latestLanes, stopLanes } from '../../app/chat/lanes.ts';
import { oneOf } from '../../app/commands/flags.ts';
import { oneLine } from '../../view/line.ts';
import { formatTable } from '../../view/table.ts';
import { truncateToWidth } from '../pi.ts';
import type { SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';

export const agents: SlashCommand = {
  name: 'agents',
  aliases: ['lanes'],
  summary: 'Show the lanes, with their state and cost',
  isInstant: true,
  run(session) {
    const lanes = latestLanes(session);
    if (!lanes) return session.say('No lanes yet. Ask for a subagent or a team, and the model starts them.');
    const lines = [
      `${oneLine(lanes.goal, 40)} (in all: ${lanes.cost})`,
      ...formatTable([], lanes.rows).split('\n'),
    ];
    session.show((width) => lines.map((line) => truncateToWidth(`  ${line}`, width, '…')));
  },
};

export const observe: SlashCommand = {
  name: 'observe',
  usage: '[on | off]',
  summary: 'Have an observer speak up if the work drifts',
  isInstant: true,
  async run(session, text) {
    const isOn = text === '' ? !session.isObserved : oneOf(['on', 'off'])(text) === 'on';
    await session.observe(isOn);
    session.say(
      isOn
        ? 'The observer is on. It reads along, at up to one more request for each step. /observe off ends that.'
        : 'The observer is off.',
    );
  },
};

export const stop: SlashCommand = {
  name: 'stop',
  usage: '[LANE…]',
  summary: 'Stop the reply and every lane, or the lanes named',
  isInstant: true,
  async run(session, text, signal) {
    const names = text === '' ? undefined : splitWords(text);
    // On an idle session this command is itself the work.
    const stopped = await stopLanes(session, names, () => {
      if (!names && session.work?.controller.signal !== signal) session.interrupt();
    });
    if (stopped.length === 0) session.say('No lane is at work.');
  },
};
