// How the model answers. A choice holds until moss exits.
import { oneOf } from '../../app/commands/flags.ts';
import { changeNamed, modelChoices } from '../../app/models.ts';
import { THINKING_LEVELS } from '../../app/commands/agent-flags.ts';
import { plain, profileNames } from '../../app/settings/choices.ts';
import type { ModelFlags } from '../../config/sources.ts';
import type { SlashCommand, Session } from '../session.ts';
import { goal } from './judged.ts';

/** A longer list is searched by typing. */
const MOST_NUMBERED = 9;

const STYLE_NAMES = ['default', 'concise', 'explanatory', 'learning'] as const;
const STYLES: Record<(typeof STYLE_NAMES)[number], string> = {
  default: 'your usual one.',
  concise: 'as few words as will do, with no preamble and no recap.',
  explanatory: 'explain the reasons and trade-offs behind each change, for someone new to this code.',
  learning: 'teach. Explain each step, and leave small, well-marked pieces for the user to write.',
};

async function wordOf<Word extends string>(
  session: Session,
  title: string,
  words: readonly Word[],
  text: string,
  signal: AbortSignal,
): Promise<Word | undefined> {
  return text === ''
    ? session.questions.pick(
        title,
        words.map((word) => [word, word]),
        signal,
      )
    : oneOf(words)(text);
}

async function askForModel(session: Session, signal: AbortSignal): Promise<ModelFlags | undefined> {
  const { inputs } = session.settings;
  const offered = await modelChoices(inputs, signal);
  const title = `The model is ${session.modelId ?? 'not set up'}. Change it to`;
  const choices = offered.map(({ label }) => ({ label }));
  const manner = choices.length > MOST_NUMBERED ? { isSearched: true } : { ownWords: 'Another model' };
  const answer = await session.questions.ask({ title, choices, ...manner }, signal);
  if (typeof answer === 'number') return offered[answer]?.change;
  return answer ? changeNamed(answer, inputs, signal) : undefined;
}

/** The id of the goal at work, while its model does not answer. */
function stalledGoal({ steering: { conversation } }: Session): string | undefined {
  if (!conversation?.isRetrying) return undefined;
  const { runId, kind, parentId } = conversation.run.record;
  return parentId === null && (kind === 'task' || kind === 'loop') ? runId : undefined;
}

/** Other work keeps the model that it began with, so there /model waits its turn. */
export function canChangeModel(session: Session): boolean {
  const { steering, chat } = session;
  return (
    (chat !== undefined && steering.conversation === chat.conversation) || stalledGoal(session) !== undefined
  );
}

export const model: SlashCommand = {
  name: 'model',
  usage: '[MODEL | PROFILE]',
  summary: 'Change the model',
  isInstant: canChangeModel,
  values: (_session, before) => (before.length === 0 ? plain(profileNames()) : []),
  async run(session, text, signal) {
    const goalId = stalledGoal(session);
    const change = await (text
      ? changeNamed(text, session.settings.inputs, signal)
      : askForModel(session, signal));
    if (!change) return;
    session.useModel(change);
    session.say(`The model is now ${session.modelId}.`);
    // The goal may have ended while the list was open.
    if (goalId === undefined || session.steering.conversation?.run.id !== goalId) return;
    // A goal's reviewer, lanes and budget hold the model that it began with. A resume gives them all the new one.
    session.replaceWork(async (resumed) => {
      // The goal's own flags have ended with it, and taken the change along.
      session.useModel(change);
      await goal.run(session, `resume ${goalId}`, resumed);
    });
  },
};

export const thinking: SlashCommand = {
  name: 'thinking',
  usage: `[${THINKING_LEVELS.join(' | ')}]`,
  summary: 'Set how hard the model thinks',
  async run(session, text, signal) {
    const level = await wordOf(session, 'How hard should the model think?', THINKING_LEVELS, text, signal);
    if (level === undefined) return;
    session.useModel({ thinking: level });
    session.say(`Thinking is now ${level}.`);
  },
};

export const style: SlashCommand = {
  name: 'style',
  usage: `[${STYLE_NAMES.join(' | ')}]`,
  summary: 'Set the style of the answers',
  async run(session, text, signal) {
    const name = await wordOf(session, 'Which style?', STYLE_NAMES, text, signal);
    if (name === undefined) return;
    session.style = STYLES[name];
    session.say(`The style is now ${name}.`);
  },
};
