// Which boards a check or a goal is about.
import type { Check } from '../../shared/check/check.ts';
import { refuse } from '../../shared/error.ts';
import { onlyDevice, selectDevices, type Selector } from '../device/registry/select.ts';
import type { Context } from './context.ts';

export interface BoardChoice extends Selector {
  /** Meant where neither the selector nor the check names a board. */
  defaultDevice?: string;
  /** With it, `local` is used where no board is registered, and this is called to say so. */
  onLocalFallback?: () => void;
  canary?: number;
  concurrency?: number;
}

export const namesBoards = ({ device, devices, labels = [], all = false }: Selector): boolean =>
  device !== undefined || devices !== undefined || labels.length > 0 || all;

/** A goal with no check needs no board: it gets those that are named, or else the only one there is. */
export async function boardsFor(
  choice: BoardChoice,
  check: Check | undefined,
  { prompt, signal }: Context,
): Promise<string[]> {
  const { defaultDevice, onLocalFallback } = choice;
  const preferred = check?.device ?? defaultDevice;
  if (!check && preferred === undefined && !namesBoards(choice)) return onlyDevice();
  const choose =
    prompt &&
    (async (ids: string[]): Promise<string> => {
      if (!prompt.pick) return prompt.line(`Which device (${ids.join(', ')})`, signal);
      const options = ids.map((id): [string, string] => [id, id]);
      return (await prompt.pick('Which board?', options, signal)) ?? refuse('No board was chosen.');
    });
  return selectDevices(choice, { preferred, choose, onLocalFallback, fallback: onLocalFallback && 'local' });
}

/** The registered spelling of an id, or without one the only board. Throws if there is no such board. */
export const chooseDevice = async (device?: string): Promise<string | undefined> =>
  (await selectDevices({ device }))[0];

export const namedDevice = async (device?: string): Promise<string | undefined> =>
  device === undefined ? undefined : chooseDevice(device);

/** The board that is meant where none is named: the only one, if there is just one. */
export const soleDevice = (): string | undefined => onlyDevice()[0];
