// What `agent inventory` prints.
import * as si from 'systeminformation';
import type { Inventory } from '../shared/generated/moss/board/v1/Inventory.ts';

export async function gatherInventory(): Promise<Inventory> {
  const [system, cpu, os, disks, interfaces] = await Promise.all([
    si.system(),
    si.cpu(),
    si.osInfo(),
    si.fsSize(),
    si.networkInterfaces(),
  ]);
  return {
    manufacturer: system?.manufacturer,
    model: system?.model,
    cpu: `${cpu?.manufacturer ?? ''} ${cpu?.brand ?? ''}`.trim(),
    cpuMaxMhz: Math.round((cpu?.speedMax ?? 0) * 1000),
    distribution: `${os?.distro ?? ''} ${os?.release ?? ''}`.trim(),
    disks: disks?.map(({ mount, type, size, available }) => ({
      mount,
      type,
      sizeBytes: size,
      availableBytes: available,
    })),
    interfaces: interfaces
      ?.filter(({ internal }) => !internal)
      .map(({ iface, ip4, mac, operstate }) => ({ name: iface, ip4, mac, up: operstate === 'up' })),
  };
}
