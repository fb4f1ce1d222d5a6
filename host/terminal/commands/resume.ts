// Moving between conversations.
import { refuse } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import { namedRun, otherChats } from '../../app/chat/saved.ts';
import { recentRuns } from '../../app/runs/recent.ts';
import { DOT, oneLine } from '../../view/line.ts';
import { matching } from '../screen.ts';
import type { Session, SlashCommand } from '../session.ts';
import { talk } from '../talk.ts';
import { ago } from '../views/verdict.ts';
import { welcomeView } from '../views/welcome.ts';
import { goal } from './judged.ts';

/** As lists show an id. A shorter word, such as `30`, may end one by chance, and must not set a goal to work. */
const SHORT_ID = 6;

export async function resumeChat(session: Session, reference: string, isModeNamed = false): Promise<void> {
  const chat = await session.resumeChat(reference, isModeNamed);
  session.feed.replay(chat.run.entries);
  session.next = chat.isUnfinished ? '/retry goes on where it stopped' : '';
}

async function choose(session: Session, words: string, signal: AbortSignal): Promise<string | undefined> {
  const all = otherChats(session, (text) => session.say(text, 'yellow')).map(
    ({ id, title, prompts, updatedAt }) => ({
      id,
      label: oneLine(title, 100),
      aside: plural(prompts.length, 'prompt') + DOT + ago(updatedAt),
      keywords: [title, ...prompts].join(' '),
    }),
  );
  const choices = matching(all, words).flatMap((index) => all[index] ?? []);
  if (words !== '' && choices.length === 0)
    refuse(`No run here is called "${words}", and no other conversation holds that.`, '/resume');
  if (choices.length === 0) refuse('This workspace has no other conversation.');
  const answer = await session.questions.ask({ title: 'Go on with', choices, isSearched: true }, signal);
  return typeof answer === 'number' ? choices[answer]?.id : undefined;
}

export const resume: SlashCommand = {
  name: 'resume',
  usage: '[ID | WORDS]',
  summary: 'Go on with a saved conversation, or any run',
  values: ({ workspace }, before) => (before.length === 0 ? recentRuns(workspace, 'resumable') : []),
  async run(session, text, signal) {
    const named = namedRun(session.workspace, text);
    const isChat = named?.record.kind === 'chat';
    if (named && !isChat && text.length >= SHORT_ID) return goal.run(session, `resume ${named.id}`, signal);
    const id = isChat ? named.id : await choose(session, text, signal);
    if (id !== undefined) await resumeChat(session, id);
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
