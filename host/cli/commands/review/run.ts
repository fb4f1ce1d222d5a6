import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { addReviewFlags, reviewDiff, type ReviewFlags } from '../../../app/commands/review.ts';
import { formatReview, reviewCommand } from '../../../view/review.ts';
import { formatClosing } from '../../../view/run.ts';
import { goalFrontEnd } from '../../goals/front-end.ts';
import { note, print, printJson } from '../../print.ts';

async function review(flags: ReviewFlags): Promise<void> {
  const result = await reviewDiff(flags, goalFrontEnd(flags));
  if (!result) {
    if (flags.json) printJson({ version: 1, verdict: null, review: null });
    return note('There is no change to review. For the last commit: moss review --commit HEAD');
  }
  const { record } = result;
  process.exitCode = record.exitCode ?? Exit.unproven;
  if (flags.json) return printJson({ ...record, review: result.review });
  const next =
    record.next === null ? '' : `\nNext: ${record.next.replace(/^moss review$/, () => reviewCommand(flags))}`;
  print(['', ...formatReview(result.review), formatClosing(record) + next].join('\n\n').slice(1));
}

export function define(command: Command): void {
  addReviewFlags(command.description('Review the diff. This is what "moss review" does.'))
    .addHelpText(
      'after',
      '\nExit status: 0 passed, 1 a critical or important finding, 9 not reviewed in full.',
    )
    .action(review);
}
