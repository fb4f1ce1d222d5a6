import { refuse } from '../../../shared/error.ts';
import { oneOf } from '../../app/commands/flags.ts';
import { setSetting } from '../../app/settings/edit.ts';
import type { SlashCommand } from '../session.ts';
import { definitions, paragraph, stack } from '../views/layout.ts';

const KEYS: [string, string][] = [
  ['enter', 'Send; during a run, steer the model'],
  ['tab', 'Complete; during a run, queue the message'],
  ['ctrl+j', 'New line; also alt+enter, or \\ then enter'],
  ['esc', 'Stop the model, or pause a goal'],
  ['esc esc', 'Go back to an earlier prompt, and edit it'],
  ['up', 'Recall; during a run, take back a queued message'],
  ['ctrl+g', 'Write in $VISUAL or $EDITOR'],
  ['ctrl+s', 'Put the draft aside, or bring it back'],
  ['shift+tab', 'Next mode'],
  ['ctrl+o', 'Unfold or fold output and thinking'],
  ['ctrl+r', 'Search what you have typed'],
  ['ctrl+v', 'Attach the image on the clipboard'],
  ['@path', 'Attach a file, a folder or an image'],
  ['!command', 'Run it yourself; the model sees the output'],
];

export const help: SlashCommand = {
  name: 'help',
  aliases: ['?', ''],
  usage: '[COMMAND]',
  summary: 'List the commands and keys',
  isInstant: true,
  values: ({ commands }, before) =>
    commands.flatMap(({ name, summary, isUnlisted }) =>
      isUnlisted || before.length > 0 ? [] : { word: name, description: summary },
    ),
  run(session, text) {
    const { commands } = session;
    if (text === '') {
      const listed = commands.filter(({ isUnlisted }) => !isUnlisted);
      session.show(definitions(listed.map(({ name, summary }) => [`/${name}`, summary])));
      return session.show(definitions(KEYS));
    }
    const wanted = text.replace(/^\//, '').toLowerCase();
    const {
      name,
      usage = '',
      summary,
    } = session.find(wanted) ?? refuse(`There is no command /${wanted}.`, '/help');
    session.show(stack(paragraph(`/${name} ${usage}`, 'cyan'), paragraph(summary)));
  },
};

export const bell: SlashCommand = {
  name: 'bell',
  usage: '[on | off]',
  summary: 'Ring when moss needs you, or is done',
  async run(session, text) {
    const isOn =
      text === '' ? !session.settings.inputs.user.terminal?.bell : oneOf(['on', 'off'])(text) === 'on';
    await setSetting('terminal.bell', String(isOn));
    await session.reload();
    session.say(`The bell is ${isOn ? 'on' : 'off'}.`);
  },
};

export const exit: SlashCommand = {
  name: 'exit',
  aliases: ['quit'],
  summary: 'Leave; all of it is saved',
  isInstant: true,
  run: (session) => session.leave(),
};
