// Which boards a check or a goal is about.
import type { Prompt } from '../device/link/link.ts';
import { onlyDevice, selectDevices } from '../device/registry/select.ts';
import type { Check } from '../ledger/events/check.ts';

/** Give at most one of the first four. The default is the check's `device`, and then the only registered board. */
export interface BoardOptions {
  /** `local` is this machine. It is never chosen for you, so that CI cannot pass by measuring its runner. */
  device?: string;
  devices?: string | string[];
  /** Each is `key=value`, and a board must carry all of them. */
  labels?: string[];
  all?: boolean;
  /** How many boards go first. The others are measured only if those pass. */
  canary?: number;
  concurrency?: number;
  /** Asks a person for a password, or which board is meant. Without it, either need is an error. */
  prompt?: Prompt;
}

export const namesBoards = ({ device, devices, labels = [], all = false }: BoardOptions): boolean =>
  device !== undefined || devices !== undefined || labels.length > 0 || all;

/** A goal with no check needs no board: it gets those that are named, or else the only one there is. */
export async function boardsFor(
  options: BoardOptions,
  check?: Check,
  signal?: AbortSignal,
): Promise<string[]> {
  if (!check && !namesBoards(options)) return onlyDevice();
  const { prompt } = options;
  const choose =
    prompt && signal && ((ids: string[]) => prompt.line(`Which device (${ids.join(', ')})`, signal));
  return selectDevices(options, { preferred: check?.device, choose });
}
