// systeminformation adds 11 MB and spawns shells, so it runs in a process of its own: `agent inventory`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Inventory } from '../shared/generated/moss/board/v1/Inventory.ts';

const LIMIT_MS = 30_000;

export async function gatherInventory(): Promise<Inventory> {
  const si = await import('systeminformation');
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

export async function takeInventory(): Promise<Inventory> {
  const { stdout } = await promisify(execFile)(process.execPath, [__filename, 'inventory'], {
    timeout: LIMIT_MS,
  });
  return JSON.parse(stdout);
}
