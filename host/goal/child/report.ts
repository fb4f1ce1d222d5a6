// A child with no acceptance: it works until it stops, and what it says is a report.
import { Exit } from '../../../shared/error.ts';
import type { Agent } from '../../conversation/agent.ts';
import type { Stop } from '../../conversation/loop.ts';
import { lastEntry } from '../../ledger/events.ts';
import { cutShort, judged } from '../../ledger/outcome.ts';
import type { Outcome } from '../../ledger/record.ts';
import { Run } from '../../ledger/run.ts';
import type { StoredRun } from '../../ledger/store.ts';
import { TIME_IS_UP, timeUpSignal } from '../budget.ts';
import type { Budget } from '../goal.ts';
import { waitingMail } from '../mailbox.ts';
import type { GoalOptions } from '../pursue.ts';

interface ReportRequest {
  task: string;
  budget: Budget;
  stored: StoredRun | undefined;
}

async function work(
  agent: Agent,
  run: Run,
  { task, budget }: ReportRequest,
  options: GoalOptions,
): Promise<Stop> {
  const conversation = await agent.converse({ run, pinned: () => task });
  const timeUp = timeUpSignal(budget, run.record);
  const signal = AbortSignal.any([options.signal, timeUp]);
  try {
    options.onConversation?.(conversation);
    return await (lastEntry(run.entries, 'user_message')
      ? conversation.resume({ signal })
      : conversation.send(task, { signal, from: 'moss' }));
  } catch (error) {
    if (options.signal.aborted || !timeUp.aborted) throw error;
    return TIME_IS_UP;
  } finally {
    await conversation.close();
  }
}

function outcomeOf({ reason, text }: Stop): Outcome {
  if (reason === 'answered' || reason === 'tool')
    return judged('inconclusive', 'It had no acceptance, so its word is only a report.');
  return { status: 'incomplete', verdict: null, exitCode: Exit.unproven, reason: text };
}

/** A child that has already reported works again only if it has new mail. */
export async function runForReport(
  agent: Agent,
  request: ReportRequest,
  options: GoalOptions,
): Promise<void> {
  const { task, stored } = request;
  if (stored?.record.status === 'unverified' && waitingMail(stored).length === 0) return;
  // A report is no verdict on a commit, and asking git takes a look at every file.
  const start = {
    ...options.child,
    kind: 'task',
    goal: task,
    model: agent.model.id,
    commit: undefined,
  } as const;
  const run = stored
    ? Run.resume(agent.workspace, stored.id, options.listener)
    : Run.start(agent.workspace, start, options.listener);
  run.end(
    await work(agent, run, request, options).then(outcomeOf, (error: unknown) =>
      cutShort(run.record, error, options.signal),
    ),
  );
}
