import { Exit } from '../../../shared/error.ts';
import { findSession } from '../../conversation/sessions/store.ts';
import { lastEntry } from '../../ledger/events.ts';
import { Run } from '../../ledger/run.ts';
import { workOutcome } from './outcome.ts';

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
