import { attendCommand } from '../cli.ts';
import { firstNext } from '../last-run.ts';
import type { SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';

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
