import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import { type DeviceContext, withBoard } from '../../../app/device/board.ts';
import { stopOneJob } from '../../../app/device/jobs.ts';
import { serviceOrJob, stopService } from '../../../app/device/service.ts';
import { stopDevice } from '../../../app/device/stop.ts';
import type { Board } from '../../../device/link/board.ts';
import { stateOf, survivorsOf } from '../../../view/jobs.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, print } from '../../print.ts';

async function stopOne(board: Board, name: string, force: boolean, context: DeviceContext): Promise<void> {
  const meant = await serviceOrJob(board, name, context);
  if ('service' in meant) {
    await stopService(board, { app: meant.service, force }, context);
    const again = `moss device restart ${board.id} ${meant.service}`;
    return print(
      harmless(
        `Stopped the service ${meant.service} on ${board.id}. It stays stopped, also after a boot, until: ${again}`,
      ),
    );
  }
  const { device, job, hadEnded } = await stopOneJob({ device: board, ...meant, force }, context);
  if (hadEnded) return print(harmless(`Job ${job.id} had already ended: ${stateOf(job)}.`));
  print(harmless(`Stopped job ${job.id} on ${device}.`));
  const survivors = job.end && survivorsOf(job.end);
  if (!survivors) return;
  note(survivors, 'red');
  process.exitCode = Exit.failed;
}

async function stopAll(id: string, force: boolean): Promise<void> {
  const { jobs: ids, services } = await stopDevice(id, { ...deviceContext(), force });
  const jobs = ids.length > 0 ? `, and ${plural(ids.length, 'job')}: ${ids.join(', ')}` : '';
  print(harmless(`Stopped the agent on ${id}${jobs}.`));
  for (const name of services)
    print(harmless(`The service ${name} runs on. To stop it: moss device stop ${id} ${name}`));
}

export function define(command: Command): void {
  command
    .description(
      'Stop one job or shipped service on a board; or every job, and the agent. The next command starts it again.',
    )
    .argument('<id>', 'the device, or local')
    .argument('[job]', "the job's id, the start of it, latest, or an app's name")
    .option('--force', "stop other people's jobs, and services, without asking")
    .action((id: string, name: string | undefined, { force = false }) => {
      if (name === undefined) return stopAll(id, force);
      const context = deviceContext();
      return withBoard(id, context, (board) => stopOne(board, name, force, context));
    });
}
