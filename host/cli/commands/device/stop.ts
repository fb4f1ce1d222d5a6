import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import type { Board } from '../../../device/link/board.ts';
import { findJob, stopJob } from '../../../device/jobs/jobs.ts';
import { confirmStopping, stopDevice, type StopOptions } from '../../../device/jobs/stop-all.ts';
import { interruptSignal } from '../../interrupt.ts';
import { stateOf, survivorsOf, withBoard } from '../../jobs.ts';
import { linkOptions } from '../../link.ts';
import { note, print } from '../../print.ts';

async function stopOne(board: Board, name: string, options: StopOptions): Promise<void> {
  const { signal } = options;
  const job = await findJob(board, name, { signal });
  if (job.end) return print(harmless(`Job ${job.id} had already ended: ${stateOf(job)}.`));
  // Whoever names a service by its id has chosen it.
  if (job.startedBy || name === 'latest') await confirmStopping(board.id, [job], options);
  const { end } = await stopJob(board, job.id, { signal });
  print(harmless(`Stopped job ${job.id} on ${board.id}.`));
  const survivors = end && survivorsOf(end);
  if (!survivors) return;
  note(survivors, 'red');
  process.exitCode = Exit.failed;
}

async function stopAll(id: string, force: boolean): Promise<void> {
  const ids = await stopDevice(id, { ...linkOptions(interruptSignal()), force });
  const jobs = ids.length > 0 ? `, and ${plural(ids.length, 'job')}: ${ids.join(', ')}` : '';
  print(harmless(`Stopped the agent on ${id}${jobs}.`));
}

export function define(command: Command): void {
  command
    .description('Stop one job on a board; or every job, and the agent. The next command starts it again.')
    .argument('<id>', 'the device, or local')
    .argument('[job]', "the job's id, the start of it, or latest")
    .option('--force', "stop other people's jobs, and services, without asking")
    .action((id: string, name: string | undefined, { force = false }) =>
      name === undefined
        ? stopAll(id, force)
        : withBoard(id, (board, signal) => stopOne(board, name, { ...linkOptions(signal), force })),
    );
}
