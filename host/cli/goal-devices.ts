import { listDevices } from '../device/registry.ts';
import { selectDevices } from '../device/select.ts';
import type { Check } from '../ledger/events/check.ts';
import { chooseBoards, type BoardFlags } from './measurement-flags.ts';

/** A goal with no check needs no board: it gets those that are named, or else the only one there is. */
export async function goalDevices(flags: BoardFlags, check: Check | undefined): Promise<string[]> {
  if (check) return chooseBoards(flags, check);
  const { device, devices, label: labels, all } = flags;
  if (device ?? devices ?? labels ?? all) return selectDevices({ device, devices, labels, all }, {});
  const registered = listDevices().map(({ id }) => id);
  return registered.length === 1 ? registered : [];
}
