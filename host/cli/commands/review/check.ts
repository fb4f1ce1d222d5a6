import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import { addScopeFlags } from '../../../app/commands/review.ts';
import { reviewStatus } from '../../../app/review.ts';
import type { DiffScope } from '../../../review/diff.ts';
import { paint } from '../../../view/colour.ts';
import { formatReview, reviewCommand } from '../../../view/review.ts';
import { print, printError, printJson } from '../../print.ts';

const EXITS = { passed: Exit.ok, unresolved: Exit.failed, unreviewed: Exit.usage };

async function check(flags: DiffScope & { json?: boolean }): Promise<void> {
  const { change, review, status, counted } = await reviewStatus(currentWorkspace(), flags);
  process.exitCode = EXITS[status];
  if (flags.json) return printJson({ version: 1, status, hash: change.hash, review: review ?? null });
  if (change.files.length === 0)
    return printError('There is no change, and so no review of one.', 'moss review check --commit HEAD');
  const what = `${plural(change.files.length, 'file')} in diff ${change.hash.slice(0, 12)}`;
  if (!review || status === 'unreviewed') {
    return printError(
      `The current diff has no ${review ? 'whole ' : ''}review (${what}).`,
      reviewCommand(flags),
    );
  }
  const word = status === 'passed' ? paint(['bold', 'green'], 'PASS') : paint(['bold', 'red'], 'FAIL');
  const unread = review.unread.length > 0 ? ` Not text, so not read: ${review.unread.join(', ')}.` : '';
  const verdict = `${what}: ${counted}. Reviewed by ${review.model} in run ${review.runId}.${unread}`;
  print(
    [
      ...(status === 'passed' ? [] : formatReview(review)),
      `${word} (authority: model)  ${harmless(verdict)}`,
    ].join('\n\n'),
  );
}

export function define(command: Command): void {
  addScopeFlags(command.description('Say whether exactly this diff has passed a review. Needs no model.'))
    .option('--json', 'print the status, with the review')
    .addHelpText('after', '\nExit status: 0 passed, 1 unresolved findings, 2 no review of the current diff.')
    .action(check);
}
