// A prompt and its answer, and the question that ends a plan.
import { Exit, MossError } from '../../shared/error.ts';
import { standing } from '../conversation/history.ts';
import { shorten } from '../conversation/output.ts';
import { openLanes } from '../lanes/roster.ts';
import { entriesOf, lastEntry } from '../ledger/events.ts';
import type { Outcome } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import { findRun } from '../ledger/store.ts';
import { Chat } from '../app/chat/chat.ts';
import type { Session } from './session.ts';
import { outcomeView } from './views/verdict.ts';

const LONGEST_TITLE = 400;
const PLANNING = 'Plan mode is on: look, change nothing, and answer with a plan.';
const NOT_PLANNING = 'Plan mode is off: you may change files.';
const STYLE = 'The style that the user wants: ';

export async function openChat(session: Session, title: string): Promise<Chat> {
  if (session.chat) return session.chat;
  const { agent, workspace, listener, device, work } = session;
  const start = { kind: 'chat', goal: shorten(title, LONGEST_TITLE), model: agent.model.id } as const;
  session.chat = await Chat.open(agent, Run.start(workspace, start, listener), {
    device,
    signal: work?.controller.signal,
  });
  return session.chat;
}

/** Opens a saved conversation, with its record as it was. */
export async function reopenChat(session: Session, id: string): Promise<Chat> {
  const { agent, workspace, listener, device, work } = session;
  const { status, verdict, exitCode, reason, next, authority } = findRun(workspace, id).record;
  const chat = await Chat.open(agent, Run.resume(workspace, id, listener), {
    device,
    signal: work?.controller.signal,
  });
  if (status !== 'running' && exitCode !== null)
    chat.rest({
      status,
      verdict,
      exitCode,
      reason,
      next: next ?? undefined,
      authority: authority ?? undefined,
    });
  return chat;
}

/** Gives the open conversations the tools that a new one would get. Their background jobs end. */
export async function renewChats(session: Session): Promise<void> {
  for (const place of ['chat', 'mainChat'] as const) {
    const old = session[place];
    if (!old) continue;
    session[place] = undefined;
    await old.conversation.close();
    session[place] = await Chat.open(session.agent, old.run, { device: session.device });
  }
}

/** Taken from the log, so that they hold after a rewind, a compaction or a resume too. */
function reminders({ policy, style }: Session, { run }: Chat): string[] {
  const log = standing(run.entries);
  const toldSince = (start: number): string[] =>
    entriesOf(log.slice(Math.max(0, start)), 'user_message').flatMap(({ from, text }) =>
      from === 'moss' ? text : [],
    );
  const wasPlanning =
    toldSince(0).findLast((text) => text === PLANNING || text === NOT_PLANNING) === PLANNING;
  const inSight = toldSince(log.findLastIndex(({ type }) => type === 'compacted'));
  const isStyleNews =
    style !== undefined && inSight.findLast((text) => text.startsWith(STYLE)) !== STYLE + style;
  return [
    ...(policy.mode === 'plan' ? [PLANNING] : wasPlanning ? [NOT_PLANNING] : []),
    ...(isStyleNews ? [STYLE + style] : []),
  ];
}

/** An outcome speaks of the whole conversation, so it is shown only when it is news. */
function report(session: Session, outcome: Outcome, earlier: Outcome | undefined, hasActed: boolean): void {
  const { status, verdict, exitCode, reason, next } = outcome;
  if (status === 'incomplete' && exitCode !== Exit.unproven) {
    throw new MossError(exitCode, reason, { next: next?.startsWith('moss --resume') ? '/retry' : next });
  }
  if (exitCode !== Exit.ok) session.exitCode = exitCode;
  if (status === 'interrupted') {
    session.say('Interrupted. Finished work is kept.', 'yellow');
    const lanes = openLanes(session.chat?.run.entries ?? []).map(({ name }) => name);
    if (lanes.length > 0)
      session.say(`Still at work: ${lanes.join(', ')}. /agents shows them, /stop stops them.`, 'yellow');
    session.next = 'say what to do instead, /retry to go on, or /rewind';
  } else if (verdict === null) {
    if (status !== 'completed') session.show(outcomeView(outcome));
  } else if (hasActed || reason !== earlier?.reason) {
    session.show(outcomeView(outcome));
    session.next = '/diff shows the changes, /rewind takes them back';
  }
}

async function offerToCode(session: Session, signal: AbortSignal): Promise<void> {
  const choices = [
    { label: 'Yes, and accept edits' },
    { label: 'Yes, and approve each one' },
    { label: 'No, keep planning', key: 'n' },
  ];
  const question = { title: 'Ready to code?', choices, ownWords: 'No, and say what to change' };
  const answer = await session.questions.ask(question, signal);
  if (typeof answer === 'string') {
    session.screen.echo(answer);
    return talk(session, answer, signal);
  }
  if (answer !== 0 && answer !== 1) return;
  session.setMode(answer === 0 ? 'accept-edits' : 'manual');
  await talk(session, 'Carry out the plan.', signal);
}

/** Without a prompt, the model goes on with what was interrupted. */
export async function talk(session: Session, prompt: string | undefined, signal: AbortSignal): Promise<void> {
  const chat = await openChat(session, prompt ?? '');
  const { entries } = chat.run;
  const [earlier, start] = [lastEntry(entries, 'run_ended'), entries.length];
  const once = prompt === undefined ? [] : session.notes.splice(0);
  const notes = prompt === undefined ? [] : [...once, ...reminders(session, chat)];
  session.next = '';
  session.attend(chat.conversation);
  const { maxTurns = Infinity } = session;
  const beforeRequest = (): string | undefined =>
    entriesOf(entries.slice(start), 'turn').length < maxTurns
      ? undefined
      : `The turn limit of ${maxTurns} is reached.`;
  const outcome = await chat.send(prompt, notes, { signal, beforeRequest });
  session.notes.unshift(...once.filter((note) => notes.includes(note)));
  session.feed.rest();
  report(session, outcome, earlier, lastEntry(entries.slice(start), 'checkpoint') !== undefined);
  const hasAnswered = outcome.status === 'completed' || outcome.verdict !== null;
  if (session.policy.mode === 'plan' && hasAnswered) await offerToCode(session, signal);
  else if (!signal.aborted) session.ring();
}
