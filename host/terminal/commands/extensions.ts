// What extends moss here: skills, rules, hooks, memory, and the user's own Markdown commands.
import { refuse } from '../../../shared/error.ts';
import type { CommandFile } from '../../app/chat/session.ts';
import { oneOf } from '../../app/commands/flags.ts';
import {
  CAPABILITY_KINDS,
  listCapabilities,
  type CapabilityKind,
} from '../../app/extensions/capabilities.ts';
import { listBoards } from '../../app/device/list.ts';
import { oneLine } from '../../view/line.ts';
import type { Session, SlashCommand } from '../session.ts';
import { talk } from '../talk.ts';
import { definitions, paragraph, stack } from '../views/layout.ts';
import { errorView } from '../views/messages.ts';
import { addMemory } from '../../app/extensions/memory.ts';

const LONGEST_SUMMARY = 160;

async function showKind(session: Session, kind: CapabilityKind, none: string): Promise<void> {
  const found = await listCapabilities(session.settings, [kind]);
  if (found.length === 0) session.say(none);
  else
    session.show(
      definitions(found.map(({ name, description }) => [name, oneLine(description, LONGEST_SUMMARY)])),
    );
}

function listing(name: string, kind: CapabilityKind, summary: string, none: string): SlashCommand {
  return {
    name,
    summary,
    run: (session) => showKind(session, kind, none),
  };
}

export const skills = listing(
  'skills',
  'skill',
  'List the skills',
  'No skills. Add .moss/skills/NAME/SKILL.md.',
);
export const rules = listing(
  'rules',
  'rule',
  'List the rules that the model is given',
  'No rules. Add .moss/rules/NAME.md.',
);
export const hooks = listing(
  'hooks',
  'hook',
  'List the hooks in force',
  'No hooks. Declare them in .moss/config.json, and /trust them.',
);

export const capabilities: SlashCommand = {
  name: 'capabilities',
  usage: '[KIND]',
  summary: 'List what moss can do here',
  async run(session, text) {
    if (text !== '')
      return showKind(session, oneOf(CAPABILITY_KINDS)(text), `There is nothing of kind ${text}.`);
    const all = await listCapabilities(session.settings, CAPABILITY_KINDS);
    const rows = CAPABILITY_KINDS.map((kind): [string, string] => [
      kind,
      all.flatMap((found) => (found.kind === kind ? found.name : [])).join(', ') || 'none',
    ]);
    session.show(stack(definitions(rows), paragraph('/capabilities KIND describes each.', 'dim')));
  },
};

export const remember: SlashCommand = {
  name: 'remember',
  usage: 'TEXT',
  summary: 'Keep a note for later conversations here',
  async run(session, text) {
    if (text === '') refuse('Say what to remember.', '/remember the camera is on /dev/video2');
    await addMemory(session.workspace, text);
    if (session.chat) session.notes.push(`The user asked moss to remember: ${text}`);
    session.say('Remembered, in .moss/memory.');
  },
};

/** For a board that was registered where nobody could be asked. */
export async function offerServers(session: Session, signal: AbortSignal): Promise<void> {
  if (!process.stdin.isTTY || !listBoards().some(({ device }) => device.kind === 'rdk')) return;
  const { offerRdkDocs } = await import('../../app/extensions/rdk-docs.ts');
  await offerRdkDocs(session.workspace, {
    say: (text) => session.say(text),
    async confirm(title) {
      // Nobody expects a question here, so what is typed at it is the first prompt.
      const choices = [
        { label: 'No', key: 'n' },
        { label: 'Yes', key: 'y' },
      ];
      const answer = await session.questions.ask(
        { title, choices, ownWords: 'No, and keep this as my prompt' },
        signal,
      );
      if (typeof answer === 'string') session.screen.offer(answer);
      return answer === 1;
    },
  }).catch((error: unknown) => session.show(errorView(error)));
}

/** The conversation's own prompt hook puts the file's text in the command's place. */
export function markdownCommands(files: CommandFile[]): SlashCommand[] {
  return files.map(({ name, description, argumentHint }) => ({
    name: name.toLowerCase(),
    usage: argumentHint ?? '',
    summary: oneLine(description, LONGEST_SUMMARY),
    run: (session, text, signal) => talk(session, `/${name} ${text}`.trimEnd(), signal),
  }));
}
