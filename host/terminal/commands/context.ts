// What the model has in view.
import { refuse } from '../../../shared/error.ts';
import { todoList } from '../../app/chat/saved.ts';
import { costOfSkills } from '../../app/extensions/skill-costs.ts';
import { formatTable } from '../../view/table.ts';
import { oneLine } from '../../view/line.ts';
import { printedView } from '../cli.ts';
import type { SlashCommand } from '../session.ts';
import { definitions, meter } from '../views/layout.ts';
import { todosView } from '../views/messages.ts';

const count = (tokens: number | null): string => (tokens === null ? 'unknown' : tokens.toLocaleString('en'));

export const context: SlashCommand = {
  name: 'context',
  aliases: ['cost'],
  summary: 'Show how full the context is, and the cost',
  isInstant: true,
  async run(session) {
    const skills = await costOfSkills(session);
    const { usage, steering, chat } = session;
    const conversation = steering.conversation ?? chat?.conversation;
    const { used, preamble, window } = conversation?.context ?? {
      used: 0,
      preamble: 0,
      window: session.agent.model.contextWindow,
    };
    const rows = definitions([
      ['context', `${count(used)} of ${count(window)} tokens`],
      ['prompt, tools', count(Math.min(used, preamble))],
      ['messages', count(Math.max(0, used - preamble))],
      [
        'spent in all',
        `${count(usage.inputTokens)} in (${count(usage.cacheReadTokens)} cached), ${count(usage.outputTokens)} out`,
      ],
      [
        'cost',
        usage.costUsd === null ? 'unknown: this model has no price set' : `$${usage.costUsd.toFixed(4)}`,
      ],
    ]);
    // First, so that a long list does not push the totals off the screen.
    const costs = skills.map(({ name, listed, loaded }) => [oneLine(name, 26), count(listed), count(loaded)]);
    session.show(printedView(formatTable(['Skill (tokens, about)', 'Each request', 'Once loaded'], costs)));
    session.show((width, isOpen) => [
      `  ${meter(used / window, Math.min(50, width - 2))}`,
      ...rows(width, isOpen),
    ]);
  },
};

export const compact: SlashCommand = {
  name: 'compact',
  usage: '[WHAT TO KEEP]',
  summary: 'Summarise the conversation to make room',
  async run({ chat, feed }, text, signal) {
    if (!chat) refuse('There is no conversation to summarise yet.');
    feed.doing = 'Summarising';
    await chat.compact(signal, text || undefined);
  },
};

export const todos: SlashCommand = {
  name: 'todos',
  summary: "Show the model's todo list",
  isInstant: true,
  run(session) {
    const list = todoList(session);
    if (list === undefined) session.say('The model keeps no todo list.');
    else session.show(todosView(list));
  },
};
