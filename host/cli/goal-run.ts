// How a goal is watched, resumed and ended on a terminal.
import { realpathSync } from 'node:fs';
import { Exit, MossError } from '../../shared/error.ts';
import type { Listener } from '../ledger/events.ts';
import { resumeCommand } from '../ledger/fold.ts';
import type { RunKind } from '../ledger/record.ts';
import type { GoalOptions } from '../sdk/agent-types.ts';
import { handleOf } from '../sdk/handle.ts';
import { isSettled } from '../goal/pursue.ts';
import { findResumable } from '../goal/resumable.ts';
import { openAgent, type AgentFlags } from './agent-flags.ts';
import { detach, isDetached, reportWhenAtWork } from './detach.ts';
import { refuseFlags } from '../app/commands/flags.ts';
import { budgetFrom, type BudgetFlags } from '../app/commands/budget-flags.ts';
import { reportGoal } from './goal-report.ts';
import { goalView } from './goal-view.ts';
import { interruptSignal } from './interrupt.ts';
import { linkOptions } from './link.ts';
import { note } from './print.ts';
import { treeView } from './tree-view.ts';

export interface ResumeFlags extends AgentFlags, BudgetFlags {
  reseal?: boolean;
  detach?: boolean;
  json?: boolean;
}

export function viewFor(kind: RunKind): Listener {
  if (isDetached) return reportWhenAtWork(realpathSync(process.cwd()));
  return kind === 'task' || kind === 'loop' ? goalView() : treeView();
}

export function watchedGoal(kind: RunKind = 'task'): Pick<GoalOptions, 'signal' | 'prompt' | 'onEvent'> {
  const signal = interruptSignal();
  const listener = viewFor(kind);
  return {
    signal,
    prompt: isDetached ? undefined : linkOptions(signal).prompt,
    onEvent: (event) => listener(event, event.runId),
  };
}

export async function resume(reference: string | undefined, flags: ResumeFlags): Promise<void> {
  const workspace = realpathSync(process.cwd());
  const { id, record } = findResumable(workspace, reference);
  if (record.kind === 'chat') {
    throw new MossError(Exit.usage, `Run ${id} is a conversation, not a task.`, {
      next: `moss --resume ${id}`,
    });
  }
  if (record.kind === 'review' || record.kind === 'evolve')
    throw new MossError(Exit.usage, `Run ${id} is not resumed, but begun again.`, {
      next: resumeCommand(record),
    });
  if (record.kind === 'check') {
    refuseFlags(flags, (name) => name !== 'json' && name !== 'resume', `Run ${id} is a check`);
    const [{ resumeCheck }, { reportCheck, watchedCheck }] = await Promise.all([
      import('../sdk/check.ts'),
      import('./verdict-check.ts'),
    ]);
    return reportCheck(workspace, await resumeCheck(id, watchedCheck(interruptSignal())), flags);
  }
  if (isSettled(record)) {
    note(`Run ${id} has ended already. This is its verdict from then; nothing was run now.`);
    return reportGoal(workspace, record, flags);
  }
  if (flags.detach && !isDetached) return detach(workspace, flags);
  const agent = handleOf(await openAgent(flags, { mayAsk: !flags.json }));
  const options = { ...watchedGoal(record.kind), budget: budgetFrom(flags), reseal: flags.reseal };
  return reportGoal(workspace, await agent.resume(id, options), flags);
}
