// Commands that are a `moss` command under another name.
import { attendCommand, showCommand } from '../cli.ts';
import { splitWords, type SlashCommand } from '../command.ts';
import { renewChats } from '../talk.ts';
import { definitions, paragraph, stack } from '../views/layout.ts';

/** What the command changed in the settings is in force afterwards. */
export function alias(name: string, summary: string, command: string[], run = showCommand): SlashCommand {
  return {
    name,
    summary,
    async run(session, text, signal) {
      await run(session, [...command, ...splitWords(text)], signal);
      await session.reload();
      if (session.next.startsWith(`/${name}`)) session.next = '';
    },
  };
}

export const init = alias('init', 'Write a first AGENTS.md', ['init']);
export const doctor = alias('doctor', 'Check the setup', ['doctor']);

const askForTrust = alias('trust', 'Review what this workspace asks for', ['trust'], attendCommand);

export const trust: SlashCommand = {
  ...askForTrust,
  async run(session, text, signal) {
    const { state } = session.settings.trust;
    await askForTrust.run(session, text, signal);
    if (session.settings.trust.state !== state) await renewChats(session);
  },
};

const changePermissions = alias('permissions', 'Show the rules in force, or change them', ['permissions']);

export const permissions: SlashCommand = {
  ...changePermissions,
  usage: '[add allow|ask|deny "RULE" | remove "RULE"]',
  run(session, text, signal) {
    if (text !== '') return changePermissions.run(session, text, signal);
    // Unlike the files, these include the flags and each "always".
    const { mode, rules } = session.policy;
    const rows = (['deny', 'ask', 'allow'] as const).flatMap((action) =>
      [...new Set(rules[action].map((rule) => rule.text))].map((rule): [string, string] => [action, rule]),
    );
    const hint = paragraph('/permissions add deny "read_file(./.env)" stores a rule.', 'dim');
    session.show(stack(definitions([['mode', mode], ...rows]), hint));
  },
};
