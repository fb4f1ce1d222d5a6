import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import { stopOneJob } from '../../../app/device/jobs.ts';
import { stopDevice } from '../../../app/device/stop.ts';
import { stateOf, survivorsOf } from '../../../view/jobs.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, print } from '../../print.ts';

async function stopOne(id: string, name: string, force: boolean): Promise<void> {
  const { device, job, hadEnded } = await stopOneJob({ device: id, job: name, force }, deviceContext());
  if (hadEnded) return print(harmless(`Job ${job.id} had already ended: ${stateOf(job)}.`));
  print(harmless(`Stopped job ${job.id} on ${device}.`));
  const survivors = job.end && survivorsOf(job.end);
  if (!survivors) return;
  note(survivors, 'red');
  process.exitCode = Exit.failed;
}

async function stopAll(id: string, force: boolean): Promise<void> {
  const ids = await stopDevice(id, { ...deviceContext(), force });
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
      name === undefined ? stopAll(id, force) : stopOne(id, name, force),
    );
}
