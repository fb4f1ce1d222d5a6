// What the arguments of `moss device cp` mean.
import { refuse } from '../../../shared/error.ts';
import { ID_PATTERN, isSameId } from '../registry/device.ts';

export interface CopyPaths {
  device: string;
  toBoard: boolean;
  /** `name` is what the source is called inside a folder. It is empty where only its contents are meant. */
  sources: { path: string; name: string }[];
  destination: string;
}

const USAGE =
  'Write the remote side as ID:PATH, and a file of this machine that has a colon in its name as ./NAME.';

function placeOf(typed: string, platform: string): { device?: string; path: string } {
  if (typed === '') refuse('A path is empty.', USAGE);
  const [, device = '', path = ''] = /^([^:]*):(.*)$/s.exec(typed) ?? [];
  // scp's form would otherwise be taken for a file of this machine.
  const [, user, id] = /^([\w.-]+)@([^@/\\]+)$/.exec(device) ?? [];
  if (user !== undefined)
    refuse(`"${typed}" names a user, and a device has its own: write ${id}:${path}`, USAGE);
  const isDrive = platform === 'win32' && /^[a-z]$/i.test(device);
  return ID_PATTERN.test(device) && !isDrive ? { device, path } : { path: typed };
}

function nameOf(path: string, isWindows: boolean): string {
  const parts = isWindows ? path.replace(/^[a-z]:/i, '').split(/[/\\]/) : path.split('/');
  const name = parts.findLast((part) => part !== '') ?? '';
  return name === '.' || name === '..' || /^~[/\\]*$/.test(path) ? '' : name;
}

export function parseCopyPaths(
  sources: string[],
  destination: string,
  platform: string = process.platform,
): CopyPaths {
  const from = sources.map((source) => placeOf(source, platform));
  const to = placeOf(destination, platform);
  const toBoard = to.device !== undefined;
  const device = to.device ?? from.find((place) => place.device !== undefined)?.device;
  if (device === undefined) refuse('Neither side of the copy is on a board.', USAGE);
  if (toBoard && from.some((place) => place.device !== undefined))
    refuse('Both sides of the copy are on a board.', `Copy to this machine first. ${USAGE}`);
  if (!toBoard && !from.every((place) => isSameId(place.device ?? '', device)))
    refuse('The sources of one copy must all be on one machine.', USAGE);
  return {
    device,
    toBoard,
    sources: from.map(({ path }) => ({ path, name: nameOf(path, toBoard && platform === 'win32') })),
    destination: to.path,
  };
}
