// Moving between conversations.
import { refuse } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import { otherChats } from '../../app/chat/saved.ts';
import { oneLine } from '../../view/line.ts';
import type { Session, SlashCommand } from '../session.ts';
import { talk } from '../talk.ts';
import { ago } from '../views/verdict.ts';
import { welcomeView } from '../views/welcome.ts';

const MOST_OFFERED = 50;

export async function resumeChat(session: Session, reference: string, isModeNamed = false): Promise<void> {
  const chat = await session.resumeChat(reference, isModeNamed);
  session.feed.replay(chat.run.entries);
  session.next = chat.isUnfinished ? '/retry goes on where it stopped' : '';
}

function choose(session: Session, signal: AbortSignal): Promise<string | undefined> {
  const saved = otherChats(session, (text) => session.say(text, 'yellow')).slice(0, MOST_OFFERED);
  if (saved.length === 0) refuse('This workspace has no other conversation.');
  const options = saved.map(({ id, title, prompts, updatedAt }): [string, string] => [
    `${oneLine(title, 44)} (${plural(prompts, 'prompt')}, ${ago(updatedAt)})`,
    id,
  ]);
  return session.questions.pick('Go on with', options, signal);
}

export const resume: SlashCommand = {
  name: 'resume',
  usage: '[ID]',
  summary: 'Go on with a saved conversation',
  async run(session, text, signal) {
    const reference = text || (await choose(session, signal));
    if (reference !== undefined) await resumeChat(session, reference);
  },
};

export const retry: SlashCommand = {
  name: 'retry',
  summary: 'Go on after an interrupt or a failed request',
  run(session, _text, signal) {
    if (!session.chat?.isUnfinished || session.chat.prompts.length === 0)
      refuse('Nothing was cut short in this conversation.');
    return talk(session, undefined, signal);
  },
};

export const clear: SlashCommand = {
  name: 'clear',
  aliases: ['new'],
  summary: 'Begin a new conversation; this one stays saved',
  async run(session) {
    await session.closeChats();
    session.notes.length = 0;
    session.next = '';
    session.screen.clear();
    session.show(welcomeView(session.workspace, undefined));
  },
};

export const tangent: SlashCommand = {
  name: 'tangent',
  usage: '[PROMPT]',
  summary: 'Step aside in a copy of the conversation, or come back',
  async run(session, text, signal) {
    const { mainChat } = session;
    if (mainChat && text === '') {
      await session.stepBack();
      session.next = '';
      return session.say(
        'Back in the main conversation, which has not seen the tangent. Edits to files stay.',
      );
    }
    if (!mainChat) {
      await session.stepAside(text);
      session.say('In a tangent. /tangent goes back.', 'dim');
    }
    if (text !== '') await talk(session, text, signal);
  },
};
