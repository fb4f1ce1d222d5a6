// How a goal is watched, resumed and ended on a terminal.
import { realpathSync } from 'node:fs';
import { Exit, MossError } from '../../shared/error.ts';
import { resumeCommand } from '../ledger/fold.ts';
import type { RunKind } from '../ledger/record.ts';
import { isSettled, type GoalOptions } from '../task/pursue.ts';
import { findResumable } from '../task/resumable.ts';
import { resumeTask } from '../task/resume.ts';
import { openAgent, type AgentFlags } from './agent-flags.ts';
import { detach, isDetached, reportWhenAtWork } from './detach.ts';
import { budgetFrom, type BudgetFlags } from './goal-flags.ts';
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

export function watchedGoal(kind: RunKind = 'task'): GoalOptions {
  const signal = interruptSignal();
  if (isDetached) return { signal, listener: reportWhenAtWork(realpathSync(process.cwd())) };
  return {
    signal,
    prompt: linkOptions(signal).prompt,
    listener: kind === 'task' || kind === 'loop' ? goalView() : treeView(),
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
    const [{ resumeCheck }, { reportCheck, watchedCheck }] = await Promise.all([
      import('../check/run.ts'),
      import('./verdict-check.ts'),
    ]);
    return reportCheck(workspace, await resumeCheck(workspace, id, watchedCheck(interruptSignal())), flags);
  }
  if (isSettled(record)) {
    note(`Run ${id} has ended already. This is its verdict from then; nothing was run now.`);
    return reportGoal(workspace, record, flags);
  }
  if (flags.detach && !isDetached) return detach(workspace, flags);
  const agent = await openAgent(flags, { mayAsk: !flags.json });
  const options = { ...watchedGoal(record.kind), budget: budgetFrom(flags), reseal: flags.reseal };
  return reportGoal(workspace, await resumeTask(agent, id, options), flags);
}
