import { MODES } from '../../app/agent/policy.ts';
import { oneOf } from '../../app/commands/flags.ts';
import type { Mode } from '../../policy/policy.ts';
import type { SlashCommand } from '../session.ts';
import { talk } from '../talk.ts';
import { definitions } from '../views/layout.ts';

const MEANINGS: Record<Mode, string> = {
  manual: 'asks before each edit and command',
  'accept-edits': 'edits the workspace freely, and asks before commands',
  plan: 'looks, changes nothing, and ends in a plan',
  auto: 'edits freely, has a model judge each command, and asks on any doubt',
  full: 'asks only for what is dangerous',
};

export const mode: SlashCommand = {
  name: 'mode',
  usage: `[${MODES.join(' | ')}]`,
  summary: 'Show or set what needs your approval',
  isInstant: true,
  run(session, text) {
    if (text !== '') session.setMode(oneOf(MODES)(text));
    const now = session.policy.mode;
    if (text !== '') return session.say(`${now}: ${MEANINGS[now]}.`);
    session.show(definitions(MODES.map((name) => [name, MEANINGS[name] + (name === now ? ' (now)' : '')])));
  },
};

export const plan: SlashCommand = {
  name: 'plan',
  usage: '[PROMPT]',
  summary: 'Plan first, and change nothing until you agree',
  async run(session, text, signal) {
    session.setMode('plan');
    if (text === '') session.say(`plan: ${MEANINGS.plan}.`);
    else await talk(session, text, signal);
  },
};
