// How a goal is watched, resumed and ended on a terminal.
import { realpathSync } from 'node:fs';
import { Exit, MossError } from '../../shared/error.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun } from '../ledger/store.ts';
import { isSettled, resumeGoal, type GoalOptions } from '../task/pursue.ts';
import { findResumable } from '../task/resumable.ts';
import { openAgent, type AgentFlags } from './agent-flags.ts';
import { budgetFrom, type BudgetFlags } from './goal-flags.ts';
import { goalView } from './goal-view.ts';
import { interruptSignal } from './interrupt.ts';
import { linkOptions } from './link.ts';
import { note, print, printError, printJson } from './print.ts';
import { formatRun } from './run-text.ts';

export interface ResumeFlags extends AgentFlags, BudgetFlags {
  reseal?: boolean;
  json?: boolean;
}

export function watchedGoal(): GoalOptions {
  const signal = interruptSignal();
  return { signal, prompt: linkOptions(signal).prompt, listener: goalView() };
}

/** Sets the exit code too. */
export function reportGoal(workspace: string, record: RunRecord, { json }: { json?: boolean }): void {
  process.exitCode = record.exitCode ?? Exit.unproven;
  if (json) printJson(record);
  else if (record.verdict === null) printError(record.reason, record.next ?? undefined);
  else print(`\n${formatRun(findRun(workspace, record.runId))}`);
}

export async function resume(reference: string | undefined, flags: ResumeFlags): Promise<void> {
  const workspace = realpathSync(process.cwd());
  const { id, record } = findResumable(workspace, reference);
  if (record.kind === 'chat') {
    throw new MossError(Exit.usage, `Run ${id} is a conversation, not a task.`, {
      next: `moss --resume ${id}`,
    });
  }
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
  const agent = await openAgent(flags, { mayAsk: !flags.json });
  const options = { ...watchedGoal(), budget: budgetFrom(flags), reseal: flags.reseal };
  return reportGoal(workspace, await resumeGoal(agent, id, options), flags);
}
