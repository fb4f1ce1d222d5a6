import { Exit, refuse } from '../../../shared/error.ts';
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import type { Restored } from '../../conversation/checkpoint/restore.ts';
import { standing } from '../../conversation/history.ts';
import { type GoBackOptions, type RewindOptions, goBack, rewind, undoRewind } from '../sessions/rewind.ts';
import { findSession } from '../sessions/store.ts';
import { lastEntry } from '../../ledger/events.ts';
import { Run } from '../../ledger/run.ts';
import { findRun, type StoredRun } from '../../ledger/store.ts';
import { workOutcome } from './outcome.ts';
import type { ChatSession } from './session.ts';

/** Opens a saved conversation for a rewind or its undo. Its record then speaks of what is left. */
export async function rewindSession<T>(
  workspace: string,
  reference: string | undefined,
  work: (run: Run) => Promise<T>,
): Promise<T & { id: string }> {
  const { id, record } = findSession(workspace, reference);
  const run = Run.resume(workspace, id);
  try {
    const result = await work(run);
    run.end(await workOutcome(run));
    return { ...result, id };
  } catch (error) {
    const earlier = lastEntry(run.entries, 'run_ended');
    if (earlier && record.exitCode !== Exit.interrupted) run.end(earlier);
    throw error;
  } finally {
    run.close();
  }
}

/** This session's latest goal that changed files. */
export function lastGoal({ workspace, runIds }: ChatSession): StoredRun | undefined {
  return [...runIds]
    .map((id) => findRun(workspace, id))
    .findLast(
      ({ record, entries }) => record.kind === 'task' && entries.some(({ type }) => type === 'checkpoint'),
    );
}

/** The goal's own log stays as it was judged. The conversation's log keeps what is needed to undo this. */
export async function rewindGoal(
  session: ChatSession,
  { record, entries }: StoredRun,
  options: GoBackOptions,
): Promise<Restored> {
  const { workspace } = session;
  const changes = changesIn(workspace, standing(entries)) ?? refuse('A checkpoint of that goal is missing.');
  const chat = await session.openChat(`Rewind of the goal "${record.goal}"`);
  const result = await chat.amend((run) => goBack(run, run.entries.length, changes, options));
  session.notes.push(`The user put the files back as they were before the goal "${record.goal}".`);
  return result;
}

/** Takes back a prompt and all that followed, or with `undo` the last rewind. Only the former gives a `prompt`. */
export function rewindRun(
  run: Run,
  options: RewindOptions & { undo?: boolean },
): Promise<Restored & { prompt?: string }> {
  return options.undo ? undoRewind(run, options) : rewind(run, options);
}
