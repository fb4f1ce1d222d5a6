import { AGENT_FOLDER } from '../../../shared/agent-folder.ts';
import { MossError } from '../../../shared/error.ts';
import { closeHeldLinks } from '../../device/link/held/manage.ts';
import { openDevice, withLogin } from '../../device/link/open.ts';
import { type Device, isSameId } from '../../device/registry/device.ts';
import { changeDevices, findDevice } from '../../device/registry/registry.ts';
import { remember } from '../../device/sharing/seen.ts';
import { type StopOptions, stopOver } from './stop.ts';

export interface Purged {
  removed: string[];
  /** What stays on the board and where, a sentence each. */
  notes: string[];
}

async function purgeBoard(device: Device, options: StopOptions, mayAsk = true): Promise<Purged> {
  const said = await withLogin(device.id, options, async (link) => {
    await stopOver(link, device, { ...options, endsServices: true });
    const place = { DIR: device.agentDir ?? AGENT_FOLDER, KEY: device.installedKey ?? '' };
    return link.runStage({ name: 'purge', variables: { ...place, MAY_ASK: mayAsk ? 'yes' : '' } });
  });
  if (said.all('outdated').length === 0) return { removed: said.all('removed'), notes: said.all('note') };
  // Opening a board installs today's agent. Where that fails, the apps stay, and the purge says so.
  await openDevice(device.id, options).then(
    (board) => board.close(),
    () => options.signal?.throwIfAborted(),
  );
  return purgeBoard(device, options, false);
}

/** Returns what a purge removed from the board. If that fails the device stays, so it can be tried again. */
export async function removeDevice(
  id: string,
  options: StopOptions & { purge?: boolean } = {},
): Promise<Purged & { id: string }> {
  const device = findDevice(id);
  let purged: Purged = { removed: [], notes: [] };
  try {
    if (options.purge) purged = await purgeBoard(device, options);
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
  remember(device.id, null);
  await closeHeldLinks(device.id);
  return { id: device.id, ...purged };
}
