import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import type { Scope } from '../../../review/diff.ts';
import { reviewChange } from '../../../review/review.ts';
import { addAgentFlags, openAgent, type AgentFlags } from '../../agent-flags.ts';
import { interruptSignal } from '../../interrupt.ts';
import { note, print, printJson } from '../../print.ts';
import { addScopeFlags, formatReview, reviewCommand } from '../../../view/review.ts';
import { formatClosing } from '../../../view/run.ts';
import { treeView } from '../../tree-view.ts';

async function review(flags: AgentFlags & Scope & { focus?: string; json?: boolean }): Promise<void> {
  const { commit, base, staged, focus } = flags;
  const agent = await openAgent(flags, { mayAsk: !flags.json });
  const view = treeView();
  const result = await reviewChange(agent, {
    commit,
    base,
    staged,
    focus,
    signal: interruptSignal(),
    // The findings and notes follow in full.
    listener: (event, runId) => event.type !== 'notice' && event.type !== 'gate' && view(event, runId),
  });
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
  addScopeFlags(command.description('Review the diff. This is what "moss review" does.'))
    .option('--focus <text>', 'what the change is meant to do, or what to look at most')
    .option('--json', 'print the run record, with the review')
    .addHelpText(
      'after',
      '\nExit status: 0 passed, 1 a critical or important finding, 9 not reviewed in full.',
    );
  addAgentFlags(command.optionsGroup('Model and permissions:')).action(review);
}
