import { Command } from 'commander';
import { noteFindings } from '../../app/chat/turn.ts';
import type { GoalFrontEnd } from '../../app/commands/front-end.ts';
import { addReviewFlags, reviewDiff, type ReviewFlags } from '../../app/commands/review.ts';
import { formatReview } from '../../view/review.ts';
import { showCommand } from '../cli.ts';
import type { Session } from '../session.ts';
import { parseFlags, runShared } from '../shared-commands.ts';
import { splitWords } from '../typed.ts';
import { hang } from '../views/layout.ts';

const EXAMPLE = '/review, /review the locking --base main, or /review check';

export async function runReview(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const words = splitWords(text);
  // "check the locking" is a focus.
  if (/^(check(\s+--|$)|dismiss\s+\d)/.test(text)) return showCommand(session, ['review', ...words], signal);
  const command = parseFlags(addReviewFlags(new Command()), words, EXAMPLE);
  const flags = command.opts<ReviewFlags>();
  const focus = [...command.args, flags.focus].join(' ');
  await runShared(session, { flags }, signal, (front) => showReview(session, { ...flags, focus }, front));
}

async function showReview(session: Session, flags: ReviewFlags, front: GoalFrontEnd): Promise<void> {
  const result = await reviewDiff(flags, front);
  if (!result) return session.say('There is no change to review. For the last commit: /review --commit HEAD');
  const { record, review } = result;
  for (const paragraph of formatReview(review)) {
    const lines = paragraph.replaceAll('\t', ' ').split('\n');
    session.show((width) =>
      lines.flatMap((line) => hang(line.startsWith(' ') ? '    ' : '  ', line.trim(), width)),
    );
  }
  await front.conclude(record);
  noteFindings(session.notes, review);
}
