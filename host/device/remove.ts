import { AGENT_FOLDER } from '../../shared/agent-folder.ts';
import { MossError } from '../../shared/error.ts';
import { type Device, isSameId } from './device.ts';
import { changeDevices, findDevice } from './registry.ts';
import { type StopOptions, stopOver } from './stop.ts';

async function purgeBoard(device: Device, options: StopOptions): Promise<string[]> {
  const [{ Dialler }, { runStage }] = await Promise.all([
    import('./ssh/dialler.ts'),
    import('./ssh/stage.ts'),
  ]);
  const session = await new Dialler(device, options).dial();
  try {
    await stopOver(session, device, options);
    const variables = { DIR: device.agentDir ?? AGENT_FOLDER, KEY: device.installedKey ?? '' };
    return (await runStage(session, { name: 'purge', variables })).all('removed');
  } finally {
    session.close();
  }
}

/** Returns what a purge removed from the board. If that fails the device stays, so it can be tried again. */
export async function removeDevice(
  id: string,
  options: StopOptions & { purge?: boolean } = {},
): Promise<string[]> {
  const device = findDevice(id);
  let removed: string[] = [];
  try {
    if (options.purge) removed = await purgeBoard(device, options);
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    throw new MossError(
      error.exitCode,
      `${error.message}\n${device.id} is still registered. Without --purge it is only forgotten.`,
      {
        next: error.next,
        cause: error,
      },
    );
  }
  await changeDevices((devices) => devices.filter((each) => !isSameId(each.id, id)));
  return removed;
}
