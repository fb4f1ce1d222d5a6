// What the model left running on a board could do the printing for its build, so it is stopped before an attempt.
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { Gate } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { storedChild } from '../child/setup.ts';
import { type Log, runsUnder } from '../reviewer/work.ts';
import { nameSome } from '../seals/describe.ts';
import type { Attempt } from './finding.ts';

export interface Leftovers {
  /** For the model, in case the attempt fails for want of what was stopped. */
  advice: string[];
  /** A board may be this machine, so the workspace may have changed meanwhile. */
  hasCleared: boolean;
  /** Set where a board that is about to be measured could not be cleared. */
  obstacle?: MossError;
}

/** The run, its lanes, and in a workflow the steps that have ended. Those still at work keep what they started. */
function ownersOf(run: Run): Log[] {
  const { parentId } = run.record;
  const parent = parentId === null ? undefined : storedChild(run.workspace, parentId);
  const steps = (parent?.record.steps ?? []).flatMap(({ runId }) =>
    runId === run.id ? [] : (storedChild(run.workspace, runId) ?? []),
  );
  return [run, ...steps.filter(({ record }) => record.status !== 'running')].flatMap((one) =>
    runsUnder(run.workspace, one),
  );
}

export async function stopLeftovers({ run, terms: { goal }, signal, prompt }: Attempt): Promise<Leftovers> {
  const owners = ownersOf(run);
  const entries = owners.flatMap((owner) => owner.entries);
  const started = entriesOf(entries, 'left_running');
  const devices = entriesOf(entries, 'tool_started')
    .filter(({ name }) => name !== 'device_measure')
    .flatMap(({ deeds = [] }) => deeds.flatMap(({ kind, device }) => (kind === 'ran' ? (device ?? []) : [])));
  const note = (gate: Gate): void => {
    if (!run.record.gates.some(({ reason }) => reason === gate.reason)) run.append({ type: 'gate', ...gate });
  };
  const result: Leftovers = { advice: [], hasCleared: devices.length > 0 };

  async function clear(device: string): Promise<void> {
    const { dismissFrom } = await import('../../device/jobs/dismiss.ts');
    const here = started.filter((job) => job.device === device);
    // Where nothing is measured, or a running app is, a deployed service is what the user asked for.
    const needsServices = !goal.check || 'attach' in goal.check;
    const kept = here.filter(({ keep }) => keep ?? needsServices);
    const request = {
      owners: owners.map(({ id }) => id),
      jobs: here.filter((job) => !kept.includes(job)).map(({ jobId }) => jobId),
      kept: kept.map(({ jobId }) => jobId),
    };
    const { stopped, survivors, running } = await dismissFrom(device, request, { signal, prompt });
    if (stopped.length > 0) {
      const text = `Stopped what the model had left running on ${device}: ${nameSome(stopped)}.`;
      run.append({ type: 'notice', text });
      result.advice.push(
        `${text} What must run on is started with device_job_start or device_deploy, with keep: true.`,
      );
    }
    if (survivors.length > 0)
      throw new Error(`${nameSome(survivors)} could not be stopped, and may belong to root.`);
    for (const { command, jobId } of kept.filter((job) => running.includes(job.jobId)))
      note({
        gate: 'board',
        kind: 'kept',
        reason: `The model kept \`${command}\` running on ${device} during the acceptance, as job ${jobId}.`,
      });
  }

  await Promise.all(
    [...new Set(devices)].map((device) =>
      clear(device).catch((error: unknown) => {
        signal.throwIfAborted();
        const reason = `What the model started on ${device} may still be running. ${messageOf(error)}`;
        if (!goal.check || !goal.devices?.includes(device))
          return note({ gate: 'cleanup', kind: 'survivor', reason });
        const { exitCode, next } =
          error instanceof MossError ? error : { exitCode: Exit.unproven, next: 'Stop that on the board' };
        result.obstacle = new MossError(exitCode, reason, { next });
      }),
    ),
  );
  return result;
}
