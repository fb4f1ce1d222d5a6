import { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import { namesBoards } from '../../app/boards.ts';
import { boardChoice } from '../../app/commands/board-flags.ts';
import { addGoalFlags, goalCommand, type GoalFlags } from '../../app/commands/goal.ts';
import type { Session } from '../session.ts';
import { parseFlags, runShared } from '../shared-commands.ts';
import { splitWords } from '../typed.ts';

const EXAMPLE = '/goal hold 30 FPS --check camera.yaml, or /goal mend the parser --accept "npm test"';

/** The intent is what stands before the first flag. */
export function parseGoal(typed: string): { intent?: string; flags: GoalFlags; words: string[] } {
  // "resume the download after a drop" is an intent.
  const text = typed.replace(/^resume(?=(\s+(latest|[\da-f-]{3,}))?(\s+--.*)?$)/is, '--resume');
  const start = text.search(/(?<=^|\s)--[a-z]|$/);
  const lead = text.slice(0, start).trim();
  // Completion puts an @ before a path.
  const words = splitWords(text.slice(start).replace(/(?<=--(check|workflow)[\s=]+)@/, ''));
  const command = parseFlags(addGoalFlags(new Command()), words, EXAMPLE);
  const [[stray], flags] = [command.args, command.opts<GoalFlags>()];
  // `--accept node test.js` would be judged by `node` alone, which passes.
  if (stray !== undefined)
    refuse(`"${stray}" belongs to no flag. Say the goal first, and put a command in quotes.`, EXAMPLE);
  if (lead === '' && (flags.resume ?? flags.workflow) === undefined) refuse('Say what the goal is.', EXAMPLE);
  const [only, ...more] = splitWords(lead);
  return { intent: more.length === 0 ? only : lead, flags, words };
}

export function runGoal(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const { intent, flags, words } = parseGoal(text);
  const isBoardOpen = (flags.resume ?? flags.workflow) === undefined && !namesBoards(boardChoice(flags));
  // The process in the background would not know which board this session uses.
  if (flags.detach && isBoardOpen && session.device !== undefined)
    refuse('A goal in the background needs its board named.', `Add --device ${session.device}.`);
  const args = ['goal', ...(intent === undefined ? [] : [intent]), ...words];
  const typed = { flags, args, changesFiles: 'a goal' };
  return runShared(session, typed, signal, (front) => goalCommand(intent, flags, front));
}
