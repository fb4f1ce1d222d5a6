// Waiting for a detached check without taking it over, so that whoever gives up waiting leaves the jobs running.
import { mapDevices } from '../../device/fleet/each.ts';
import { redialling } from '../../device/jobs/redial.ts';
import { watchJob } from '../../device/jobs/jobs.ts';
import { openDevice } from '../../device/link/open.ts';
import { detachmentOf } from '../../ledger/detached.ts';
import { ownerOf } from '../../ledger/owner.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { loadRun } from '../../ledger/store.ts';
import type { RoundControls } from '../../check/measure/measure.ts';
import { progressOf } from '../../check/round.ts';
import { resumeCheck } from '../../check/run.ts';

type Waiting = Pick<RoundControls, 'signal' | 'prompt'>;

async function outwait(device: string, job: string, until: number, waiting: Waiting): Promise<void> {
  const redial = { signal: waiting.signal, patienceMs: until - Date.now() };
  const board = await redialling(() => openDevice(device, waiting), redial);
  await watchJob(board, job, redial).finally(() => board.close());
}

/** Returns the record once the boards have finished, or undefined if another process has resumed the run. */
export async function collectDetached(
  workspace: string,
  id: string,
  waiting: Waiting,
): Promise<RunRecord | undefined> {
  const { dir, entries } = loadRun(workspace, id);
  const detachment = detachmentOf(entries);
  if (!detachment) return undefined;
  const { round, devices, until } = detachment;
  const jobOn = (device: string): string => progressOf(entries, round, device).prepared?.job ?? '';
  // A board that fails here fails in the resume too, which records why.
  await mapDevices(devices, (device) => outwait(device, jobOn(device), until, waiting), waiting);
  if (!detachmentOf(loadRun(workspace, id).entries)) return undefined;
  // The jobs have ended, so this is quick. It is not abortable, since that would record the run as interrupted.
  const attendance = {
    ...waiting,
    signal: new AbortController().signal,
    patienceMs: 5000,
    collectsOnly: true,
  };
  return resumeCheck(workspace, id, attendance).catch((error: unknown) => {
    if (ownerOf(dir)) return undefined;
    throw error;
  });
}
