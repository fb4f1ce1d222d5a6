// Runs a command that a person or a program gave. No permission rule applies: those are for a model's commands.
import { keepSecretsOf } from '../../../shared/secrets.ts';
import { Agent } from '../../../shared/wire.ts';
import { detachJob, execJob } from '../../device/jobs/exec.ts';
import type { JobEnd, JobEvent, JobSpec } from '../../device/jobs/jobs.ts';
import { lookInPassing, warnIfReserved } from '../../device/sharing/standing.ts';
import { type DeviceContext, type Target, watchOptions, withBoard } from './board.ts';

export interface ExecInput extends JobSpec {
  command: string;
  device: Target;
  input?: AsyncIterable<Buffer> | Iterable<Buffer>;
}

export interface ExecContext extends DeviceContext {
  /** The board waits for this, so a slow reader slows the command and loses nothing. */
  onOutput: (data: Buffer, stream: 'stdout' | 'stderr') => void | Promise<void>;
  /** Output is missing here, because the link was down for longer than the board could keep it. */
  onLoss: (bytes: number) => void;
}

/** Resolves once the command has ended. The signal stops it, and then rejects. */
export function execCommand({ device, input, ...spec }: ExecInput, context: ExecContext): Promise<JobEnd> {
  keepSecretsOf({ run: spec.command, env: spec.env });
  async function onEvents(events: JobEvent[]): Promise<void> {
    for (const event of events) {
      if (event.type === 'trimmed') context.onLoss(event.bytes);
      if (event.type === 'output') await context.onOutput(event.data, event.isStderr ? 'stderr' : 'stdout');
    }
  }
  return withBoard(device, context, (board) =>
    execJob(board, spec, {
      ...watchOptions(board, context),
      input,
      onEvents,
      look: lookInPassing(board, context),
    }),
  );
}

/** Leaves the command running as a job. `failure` is set if it could not start. */
export function startCommand(
  { device, ...spec }: Omit<ExecInput, 'input'>,
  context: DeviceContext,
): Promise<{ device: string; job: string; failure?: JobEnd }> {
  keepSecretsOf({ run: spec.command, env: spec.env });
  const { signal, warn } = context;
  return withBoard(device, context, async (board) => {
    const [, { id, failure }] = await Promise.all([
      warnIfReserved(board, context),
      detachJob(board, spec, { signal }),
    ]);
    // The job has started, so its id must reach the caller even if this question fails.
    const identity = failure
      ? undefined
      : await board.call(Agent.Identify, {}, { signal }).catch(() => undefined);
    for (const warning of identity?.warnings ?? []) warn?.(warning);
    return { device: board.id, job: id, failure };
  });
}
