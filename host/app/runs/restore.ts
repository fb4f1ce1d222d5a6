// Gives the workspace the files of one of a goal's attempts.
import { refuse } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import type { Restored } from '../../conversation/checkpoint/restore.ts';
import { attemptsIn, putBack, tidyAfterCrash } from '../../goal/best/put-back.ts';
import { lastEntry } from '../../ledger/events.ts';
import { nameOfAttempt } from '../../ledger/events/goal.ts';
import { Run } from '../../ledger/run.ts';
import { findRun } from '../../ledger/store.ts';

export interface RestoreInput {
  workspace: string;
  id?: string;
  /** 0 is the workspace as the goal found it. */
  attempt?: number;
  /** In place of an attempt: the files from before the last restore. */
  undo?: boolean;
  /** Also overwrite the files that may hold the user's own edits. */
  force?: boolean;
}

export async function restoreAttempt(
  input: RestoreInput,
): Promise<Restored & { runId: string; name: string }> {
  const { workspace, attempt = null, undo, force } = input;
  const { id, record, entries } = findRun(workspace, input.id, { kind: ['task', 'loop'] });
  if ((record.kind !== 'task' && record.kind !== 'loop') || record.parentId !== null)
    refuse(`Run ${id} is not a goal or a loop of its own, so it has no attempts to restore.`, 'moss runs');
  const count = attemptsIn(entries).length;
  if (undo && !lastEntry(entries, 'files_restored')) refuse(`Run ${id} has no restore to undo.`);
  if (!undo && (attempt === null || attempt > count)) {
    refuse(
      `${attempt === null ? 'Say which attempt.' : `There is no attempt ${attempt}.`} Run ${id} has ${plural(count, 'attempt')}, and 0 is the workspace as it began.`,
      `moss runs restore ${id} --attempt ${count}`,
    );
  }
  const run = Run.resume(workspace, id);
  try {
    await tidyAfterCrash(run, workspace);
    return {
      runId: id,
      name: nameOfAttempt(attempt),
      ...putBack(run, workspace, { attempt, by: 'user' }, { force }),
    };
  } finally {
    // The run ends as it had ended: a restore judges nothing.
    const { status, verdict, exitCode, reason, next } = record;
    if (status === 'running' || exitCode === null) run.close();
    else run.end({ status, verdict, exitCode, reason, next: next ?? undefined });
  }
}
