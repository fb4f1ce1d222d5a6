// `moss review` and /review.
import type { Command } from 'commander';
import type { Listener } from '../../ledger/events.ts';
import type { DiffScope } from '../../review/diff.ts';
import type { reviewChange } from '../../review/review.ts';
import { awaitingHooks } from '../verdict-hooks.ts';
import { addAgentFlags, type AgentFlags } from './agent-flags.ts';
import type { GoalFrontEnd } from './front-end.ts';

export type ReviewFlags = AgentFlags & DiffScope & { focus?: string; json?: boolean };

export function addScopeFlags(command: Command): Command {
  return command
    .option('--commit <sha>', 'that commit (default: all that is not committed, untracked files too)')
    .option('--base <ref>', 'all since this branch left that one')
    .option('--staged', 'only what is staged');
}

export function addReviewFlags(command: Command): Command {
  addScopeFlags(command)
    .option('--focus <text>', 'what the change is meant to do, or what to look at most')
    .option('--json', 'print the run record, with the review');
  return addAgentFlags(command.optionsGroup('Model and permissions:'));
}

/** Undefined where there is no change to review. The caller shows the findings. */
export async function reviewDiff(flags: ReviewFlags, front: GoalFrontEnd): ReturnType<typeof reviewChange> {
  const { commit, base, staged, focus } = flags;
  // `moss review check` shares this file, and needs no model.
  const [agent, review] = await Promise.all([front.agent(), import('../../review/review.ts')]);
  const { signal, listener: show } = front.watch('review');
  // The findings and notes follow in full.
  const listener: Listener = (event, runId) =>
    event.type !== 'notice' && event.type !== 'gate' && show?.(event, runId);
  const options = { commit, base, staged, focus, signal, listener };
  return awaitingHooks(agent, (hooked) => review.reviewChange(hooked, options));
}
