import { refuse } from '../../../shared/error.ts';
import { lastGoal, rewindGoal, rewindRun } from '../../app/chat/rewind.ts';
import type { Restored } from '../../conversation/checkpoint/restore.ts';
import type { GoBackOptions } from '../../app/sessions/rewind.ts';
import type { StoredRun } from '../../ledger/store.ts';
import { oneLine } from '../../view/line.ts';
import type { Session, SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';

const USAGE = '[N] [--keep-files] | undo';

function report(session: Session, headline: string, { restored, deleted, left }: Restored): void {
  const verb = (path: string): string => (deleted.includes(path) ? 'deleted' : 'put back');
  session.say([headline, ...restored.map((path) => `  ${verb(path)} ${path}`)].join('\n'));
  if (left.length > 0)
    session.say(left.map(({ path, reason }) => `Left ${path}: ${reason}`).join('\n'), 'yellow');
  session.next = '/rewind undo takes this back';
}

function asking(session: Session, signal: AbortSignal): GoBackOptions {
  return {
    workspace: session.workspace,
    confirm(doubts) {
      session.say(doubts.map(({ path, reason }) => `${path}: ${reason}`).join('\n'), 'yellow');
      return session.questions.confirm('Overwrite or delete these too?', signal);
    },
  };
}

function choose(session: Session, signal: AbortSignal): Promise<number | StoredRun | undefined> {
  const goal = lastGoal(session);
  const points: { at: number; label: string; target: number | StoredRun }[] = [
    ...(session.chat?.prompts ?? []).map(({ at, text }, index) => ({
      at,
      label: oneLine(text, 60),
      target: index + 1,
    })),
    ...(goal
      ? [{ at: goal.record.startedAt, label: `goal: ${oneLine(goal.record.goal, 54)}`, target: goal }]
      : []),
  ];
  if (points.length === 0) refuse('There is nothing to rewind yet.', '/resume opens an earlier conversation');
  const newestFirst = points.toSorted((a, b) => b.at - a.at);
  return session.questions.pick(
    'Go back to before',
    newestFirst.map(({ label, target }) => [label, target]),
    signal,
  );
}

/** `target` is a prompt's number, `undo`, or a goal. */
async function goBack(
  session: Session,
  target: string | number | StoredRun,
  keepFiles: boolean,
  signal: AbortSignal,
): Promise<void> {
  const options = asking(session, signal);
  if (typeof target === 'object') {
    if (keepFiles) refuse('Of a goal, only the files can be rewound.');
    const headline = `The files are as they were before the goal "${oneLine(target.record.goal, 60)}".`;
    return report(session, headline, await rewindGoal(session, target, options));
  }
  const chat = session.chat ?? refuse('There is nothing to rewind yet.');
  const wanted = target === 'undo' ? { undo: true } : { to: Number(target), keepFiles };
  const result = await chat.amend((run) => rewindRun(run, { ...options, ...wanted }));
  if (result.prompt === undefined) return report(session, 'Undid the last rewind.', result);
  report(session, `Rewound to before "${oneLine(result.prompt, 60)}".`, result);
  session.screen.offer(result.prompt);
}

export const rewind: SlashCommand = {
  name: 'rewind',
  aliases: ['undo'],
  usage: USAGE,
  summary: 'Take back a prompt or a goal, and its edits',
  async run(session, text, signal) {
    const words = splitWords(text);
    const keepFiles = words.includes('--keep-files');
    const given = words.filter((word) => word !== '--keep-files').join(' ');
    if (!/^(\d*|undo)$/.test(given)) refuse(`"${given}" is not the number of a prompt.`, `/rewind ${USAGE}`);
    if (given === 'undo' && keepFiles) refuse('An undo takes back the whole rewind.', '/rewind undo');
    const target = given === '' ? await choose(session, signal) : given;
    if (target !== undefined) await goBack(session, target, keepFiles, signal);
  },
};

/** For Esc Esc, which has no flags. Where files may have changed since the prompt, it asks about them. */
export async function rewindAsking(session: Session, signal: AbortSignal): Promise<void> {
  const target = await choose(session, signal);
  if (target === undefined) return;
  const since = (typeof target === 'number' && session.chat?.prompts[target - 1]?.at) || Infinity;
  const mayHaveEdited = session.chat?.run.entries.some(
    ({ type, at }) => type === 'checkpoint' && at >= since,
  );
  const options: [string, boolean][] = [
    ['The messages and the edits to files', false],
    ['Only the messages', true],
  ];
  const keepFiles = mayHaveEdited ? await session.questions.pick('Take back', options, signal) : false;
  if (keepFiles !== undefined) await goBack(session, target, keepFiles, signal);
}
