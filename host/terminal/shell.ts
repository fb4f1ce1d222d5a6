// `!command`: the user's own command, which no policy stands in the way of.
import { Exit, refuse } from '../../shared/error.ts';
import { runUsersCommand } from '../app/chat/turn.ts';
import type { Session } from './session.ts';
import { paragraph } from './views/layout.ts';
import { outputView } from './views/messages.ts';

const LINES_SHOWN = 40;
const SHORT_CHARACTERS = 8000;

export async function runTyped(session: Session, command: string, signal: AbortSignal): Promise<void> {
  if (command === '') refuse('Type a command after the "!".', '!git status');
  const { feed, screen } = session;
  feed.doing = 'Running';
  const { output, exitCode, end } = await runUsersCommand(session, command, {
    signal,
    onOutput: (text) => feed.print(text),
  });
  feed.endPrinting();
  const whole = outputView(output);
  const folded = outputView(output, LINES_SHOWN);
  const isShort = output.split('\n').length <= LINES_SHOWN && output.length < SHORT_CHARACTERS;
  screen.show(isShort ? (width) => whole(width, true) : folded, true);
  if (exitCode !== 0 || output.trim() === '')
    screen.show(paragraph(end, exitCode === 0 ? 'dim' : 'yellow'), true);
  if (exitCode !== 0) session.exitCode = Exit.failed;
}
