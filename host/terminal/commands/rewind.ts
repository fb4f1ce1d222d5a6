import { refuse } from '../../../shared/error.ts';
import { oneLine } from '../../view/line.ts';
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import type { Restored } from '../../conversation/checkpoint/restore.ts';
import { promptsOf, standing } from '../../conversation/history.ts';
import { goBack, rewind as rewindTo, undoRewind, type GoBackOptions } from '../../conversation/rewind.ts';
import { findRun, type StoredRun } from '../../ledger/store.ts';
import { splitWords, type SlashCommand } from '../command.ts';
import type { Session } from '../session.ts';
import { openChat } from '../talk.ts';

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

/** This session's latest goal that changed files. */
function lastGoal({ workspace, runIds }: Session): StoredRun | undefined {
  return [...runIds]
    .map((id) => findRun(workspace, id))
    .findLast(
      ({ record, entries }) => record.kind === 'task' && entries.some(({ type }) => type === 'checkpoint'),
    );
}

/** The goal's own log stays as it was judged. The conversation's log keeps what is needed to undo this. */
async function rewindGoal(
  session: Session,
  { record, entries }: StoredRun,
  options: GoBackOptions,
): Promise<void> {
  const { workspace } = session;
  const changes = changesIn(workspace, standing(entries)) ?? refuse('A checkpoint of that goal is missing.');
  const chat = await openChat(session, `Rewind of the goal "${record.goal}"`);
  const result = await chat.amend((run) => goBack(run, run.entries.length, changes, options));
  session.notes.push(`The user put the files back as they were before the goal "${record.goal}".`);
  report(session, `The files are as they were before the goal "${oneLine(record.goal, 60)}".`, result);
}

function choose(session: Session, signal: AbortSignal): Promise<number | StoredRun | undefined> {
  const goal = lastGoal(session);
  const points: { at: number; label: string; target: number | StoredRun }[] = [
    ...promptsOf(session.chat?.run.entries ?? []).map(({ at, text }, index) => ({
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
    if (target === undefined) return;
    const options = asking(session, signal);
    if (typeof target === 'object')
      return keepFiles
        ? refuse('Of a goal, only the files can be rewound.')
        : rewindGoal(session, target, options);
    const chat = session.chat ?? refuse('There is nothing to rewind yet.');
    if (target === 'undo')
      return report(session, 'Undid the last rewind.', await chat.amend((run) => undoRewind(run, options)));
    const result = await chat.amend((run) => rewindTo(run, { ...options, to: Number(target), keepFiles }));
    report(session, `Rewound to before "${oneLine(result.prompt, 60)}".`, result);
    session.screen.offer(result.prompt);
  },
};
