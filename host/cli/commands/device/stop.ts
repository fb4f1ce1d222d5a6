import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import { Agent } from '../../../../shared/wire.ts';
import type { Board } from '../../../device/board.ts';
import { findJob, stopJob } from '../../../device/jobs.ts';
import { stateOf, survivorsOf, withBoard } from '../../jobs.ts';
import { note, print } from '../../print.ts';

async function stopOne(board: Board, name: string, signal: AbortSignal): Promise<void> {
  const job = await findJob(board, name, { signal });
  if (job.end) return print(harmless(`Job ${job.id} had already ended: ${stateOf(job)}.`));
  const { end } = await stopJob(board, job.id, { signal });
  print(harmless(`Stopped job ${job.id} on ${board.id}.`));
  const survivors = end && survivorsOf(end);
  if (!survivors) return;
  note(survivors, 'red');
  process.exitCode = Exit.failed;
}

async function stopAll(board: Board, signal: AbortSignal): Promise<void> {
  const { stoppedJobs } = await board.call(Agent.Shutdown, {}, { signal });
  const jobs =
    stoppedJobs.length > 0 ? `, and ${plural(stoppedJobs.length, 'job')}: ${stoppedJobs.join(', ')}` : '';
  print(harmless(`Stopped the agent on ${board.id}${jobs}.`));
}

export function define(command: Command): void {
  command
    .description('Stop one job on a board; or every job, and the agent. The next command starts it again.')
    .argument('<id>', 'the device, or local')
    .argument('[job]', "the job's id, the start of it, or latest")
    .action((id: string, name: string | undefined) =>
      withBoard(id, (board, signal) =>
        name === undefined ? stopAll(board, signal) : stopOne(board, name, signal),
      ),
    );
}
