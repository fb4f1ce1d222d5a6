// A prompt and its answer, and the question that ends a plan.
import { Exit, MossError } from '../../shared/error.ts';
import type { Kit } from '../app/chat/chat.ts';
import { takeTurn } from '../app/chat/turn.ts';
import type { Outcome } from '../ledger/record.ts';
import type { Session } from './session.ts';
import { outcomeView } from './views/verdict.ts';

function report(session: Session, outcome: Outcome, isNews: boolean, lanes: string[]): void {
  const { status, verdict, exitCode, reason, next } = outcome;
  if (status === 'incomplete' && exitCode !== Exit.unproven) {
    throw new MossError(exitCode, reason, { next: next?.startsWith('moss --resume') ? '/retry' : next });
  }
  if (exitCode !== Exit.ok) session.exitCode = exitCode;
  if (status === 'interrupted') {
    session.say('Interrupted. Finished work is kept.', 'yellow');
    if (lanes.length > 0)
      session.say(`Still at work: ${lanes.join(', ')}. /agents shows them, /stop stops them.`, 'yellow');
    session.next = 'say what to do instead, /retry to go on, or /rewind';
  } else if (verdict === null) {
    if (status !== 'completed') session.show(outcomeView(outcome));
  } else if (isNews) {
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
export async function talk(
  session: Session,
  prompt: string | undefined,
  signal: AbortSignal,
  kit?: Kit,
): Promise<void> {
  const chat = await session.openChat(prompt ?? '');
  session.next = '';
  session.attend(chat.conversation);
  const { outcome, isNews, busyLanes } = await takeTurn(session, chat, prompt, signal, kit);
  session.feed.rest();
  report(session, outcome, isNews, busyLanes);
  const hasAnswered = outcome.status === 'completed' || outcome.verdict !== null;
  if (session.policy.mode === 'plan' && hasAnswered) await offerToCode(session, signal);
  else if (!signal.aborted) session.ring();
}
