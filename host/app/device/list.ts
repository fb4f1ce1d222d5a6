import type { Device } from '../../device/registry/device.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { byLabels } from '../../device/registry/select.ts';
import { formatAddress } from '../../device/ssh/address.ts';

/** The registered boards, without contacting them. `local` is not among them. */
export function listBoards(labels?: string[]): { device: Device; address: string }[] {
  const chosen = labels && new Set(byLabels(labels));
  return listDevices()
    .filter(({ id }) => chosen?.has(id) ?? true)
    .map((device) => ({ device, address: formatAddress(device) }));
}
