// Watching and stopping the runs that other processes have, in every workspace. No server stands behind this:
// each run is a process of its own, its log says how it is doing, and a signal stops it.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Exit, hasCode, MossError } from '../../../shared/error.ts';
import { listLiveRuns } from '../../lanes/live-runs.ts';
import { ownerOf } from '../../ledger/owner.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { loadRun, runsFolder, findRun, storedRuns } from '../../ledger/store.ts';
import type { Context } from '../context.ts';
import { followTree } from './follow.ts';

export { registerBackgroundRun } from '../../lanes/live-runs.ts';

const PATIENCE_MS = 30_000;
const POLL_MS = 50;

export interface Detached extends RunRecord {
  workspace: string;
  /** Null once the background process has let go of the run. */
  pid: number | null;
}

/** The runs that were started with --detach, newest first. */
export function listDetached({ warn }: Pick<Context, 'warn'> = {}): Detached[] {
  return listLiveRuns(warn)
    .reverse()
    .flatMap(({ record, workspace, owner, detachedPid: pid }) =>
      pid === undefined ? [] : { ...record, workspace, pid: owner?.pid === pid ? pid : null },
    );
}

/** `reference` is an id, or its start or end. */
function matchDetached(reference: string): Detached[] {
  const wanted = reference.trim().toLowerCase();
  return listDetached().filter(
    ({ runId }) => wanted !== '' && (runId.startsWith(wanted) || runId.endsWith(wanted)),
  );
}

/** Pauses the run as Ctrl+C would, and resolves to its record once it has. */
async function pause({ runId, workspace, pid }: Detached): Promise<RunRecord> {
  const isAtWork = (): boolean => ownerOf(join(runsFolder(workspace), runId))?.pid === pid;
  try {
    if (pid !== null && isAtWork()) process.kill(pid, 'SIGTERM');
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
  const deadline = performance.now() + PATIENCE_MS;
  while (isAtWork()) {
    if (performance.now() > deadline) {
      throw new MossError(Exit.unproven, `Run ${runId} is still stopping.`, {
        next: `To end it at once, say it again: moss daemon stop ${runId}`,
      });
    }
    await setTimeout(POLL_MS);
  }
  return loadRun(workspace, runId).record;
}

function refuseChoice(message: string, next = 'moss daemon'): never {
  throw new MossError(Exit.usage, message, { next });
}

function runsToStop(reference: string | undefined, all: boolean): Detached[] {
  if (reference === undefined) {
    const running = listDetached().filter(({ pid }) => pid !== null);
    if (all || running.length < 2) return running;
    refuseChoice(
      `${running.length} runs are in the background.`,
      'Name one from "moss daemon", or add --all.',
    );
  }
  if (all) refuseChoice('Name a run or give --all, not both.', 'moss daemon');
  const runs = matchDetached(reference);
  if (runs.length === 0) refuseChoice(`No background run is called "${reference}".`, 'moss daemon');
  return runs.length === 1 ? runs : refuseChoice(`"${reference}" fits ${runs.length} runs.`, 'moss daemon');
}

/** Pauses one background run, or `all`. Without either it is the only one there is. */
export function stopDetached({ id, all = false }: { id?: string; all?: boolean }): Promise<Detached[]> {
  return Promise.all(runsToStop(id, all).map(async (run) => ({ ...run, ...(await pause(run)), pid: null })));
}

/** What runs here comes before what runs elsewhere, and both before what has ended. */
function runToWatch(here: string, reference: string | undefined): { workspace: string; runId: string } {
  if (reference !== undefined) {
    const [only, ...others] = matchDetached(reference);
    return only && others.length === 0 ? only : { workspace: here, runId: findRun(here, reference).id };
  }
  const runningHere = storedRuns(here, {
    status: ['running'],
    limit: 1,
    kind: ['task', 'loop', 'workflow', 'evolve'],
  }).next().value;
  if (runningHere) return { workspace: here, runId: runningHere.id };
  const detached = listDetached();
  return (
    detached.find(({ workspace }) => workspace === here) ??
    detached.find(({ pid }) => pid !== null) ?? { workspace: here, runId: findRun(here).id }
  );
}

/** Hands over the events of another process's run and of its children, until it ends. The signal leaves it running. */
export async function attachToRun(
  { workspace: here, id }: { workspace: string; id?: string },
  {
    signal,
    listener = () => {},
    onFound,
  }: Context & { onFound: (workspace: string, record: RunRecord) => void },
): Promise<{ workspace: string; record: RunRecord; hasLeft: boolean }> {
  const { workspace, runId } = runToWatch(here, id);
  const { record } = findRun(workspace, runId);
  onFound(workspace, record);
  try {
    return {
      workspace,
      record: (await followTree(workspace, runId, { signal, listener })).record,
      hasLeft: false,
    };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { workspace, record, hasLeft: true };
  }
}
