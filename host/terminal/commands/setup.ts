import { attendCommand } from '../cli.ts';
import { splitWords, type SlashCommand } from '../command.ts';
import { firstNext } from '../last-run.ts';

export const setup: SlashCommand = {
  name: 'setup',
  usage: '[FLAGS]',
  summary: 'Choose a model, and store its key',
  async run(session, text, signal) {
    await attendCommand(session, ['setup', ...splitWords(text)], signal);
    await session.reload();
    session.useModel({});
    session.next = firstNext(session.workspace, undefined, true);
  },
};
