// Commands that are a `moss` command under another name.
import { settingValues } from '../../app/settings/names.ts';
import { attendCommand, showCommand } from '../cli.ts';
import type { Session, SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';
import { definitions, paragraph, stack } from '../views/layout.ts';

/** What the command changed in the settings is in force afterwards. */
export function alias(name: string, summary: string, command: string[], run = showCommand): SlashCommand {
  return {
    name,
    usage: '[FLAGS]',
    summary,
    async run(session, text, signal) {
      await run(session, [...command, ...splitWords(text)], signal);
      await session.reload();
      if (session.next.startsWith(`/${name}`)) session.next = '';
    },
  };
}

export const doctor = alias('doctor', 'Check the setup', ['doctor']);

const changeConfig = alias('config', 'Show the stored settings, or change one', ['config']);

export const config: SlashCommand = {
  ...changeConfig,
  usage: '[get SETTING | set SETTING VALUE | unset SETTING]',
  values: (_session, [verb = '', setting, value]) =>
    value === undefined ? settingValues(verb, setting) : [],
  async run(session, text, signal) {
    await changeConfig.run(session, text, signal);
    // The open conversation gets the model as it is now set.
    if (text !== '' && session.modelId !== undefined) session.useModel({});
  },
};

const askForTrust = alias('trust', 'Review what this workspace asks for', ['trust'], attendCommand);

export const trust: SlashCommand = {
  ...askForTrust,
  async run(session, text, signal) {
    const { state } = session.settings.trust;
    await askForTrust.run(session, text, signal);
    if (session.settings.trust.state !== state) await session.renewChats();
  },
};

const changePermissions = alias('permissions', 'Show the rules in force, or change them', ['permissions']);

/** The rule may be quoted, or stand as /permissions shows it. */
async function removeRule(session: Session, typed: string, signal: AbortSignal): Promise<void> {
  const words = splitWords(typed);
  const rule = words.length === 1 ? words.join() : typed;
  if (await session.dropRule(rule)) {
    session.say(`Removed ${rule} from this session.`);
    if (
      !Object.values(session.policy.rules)
        .flat()
        .some(({ text }) => text === rule)
    )
      return;
  }
  await showCommand(session, ['permissions', 'remove', rule], signal);
  await session.reload();
}

export const permissions: SlashCommand = {
  ...changePermissions,
  usage: '[add allow|ask|deny "RULE" | remove "RULE"]',
  async run(session, text, signal) {
    const [, rule] = /^remove\s+(.+)$/s.exec(text) ?? [];
    if (rule !== undefined) return removeRule(session, rule, signal);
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
