import { initWorkspace } from '../../app/settings/init.ts';
import type { SlashCommand } from '../session.ts';
import { talk } from '../talk.ts';
import { definitions } from '../views/layout.ts';
import { alias } from './workspace.ts';

const plain = alias('init', 'Write an AGENTS.md, and have the model add to it', ['init']);

export const init: SlashCommand = {
  ...plain,
  async run(session, text, signal) {
    const { mode, confinement } = session.policy;
    if (text !== '' || session.modelId === undefined || mode === 'plan' || confinement === 'read-only')
      return plain.run(session, text, signal);
    const { file, created, commands } = initWorkspace(session.workspace);
    const found = Object.entries(commands).flatMap(([kind, command]): [string, string][] =>
      command ? [[kind, command]] : [],
    );
    if (found.length > 0) session.show(definitions(found));
    session.say(
      `${created ? `Wrote ${file}.` : `${file} keeps every line that it has.`} The model now reads the project, and adds to it. Esc stops that.`,
    );
    const { notesTurn } = await import('../../app/extensions/notes.ts');
    const { prompt, kit } = notesTurn(file);
    await session.openChat(`Improve ${file}`);
    await talk(session, prompt, signal, kit);
  },
};
