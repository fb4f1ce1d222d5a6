import { statfs } from 'node:fs/promises';
import { freemem, loadavg, totalmem } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import type { DiskUsage } from '../../shared/generated/moss/board/v1/DiskUsage.ts';
import type { ResourcesReport } from '../../shared/generated/moss/board/v1/ResourcesReport.ts';
import type { TemperatureReport } from '../../shared/generated/moss/board/v1/TemperatureReport.ts';
import { openSensors, readSensors } from '../sensors/sensors.ts';
import { readValue } from '../sensors/sysfs.ts';
import { readTemperatures } from '../sensors/temperature.ts';

/** Load is a difference between two readings, this far apart. */
export const SPAN_MS = 250;

/** The root and each block device, once. A network mount is left alone, as asking a dead one hangs. */
export function mountsIn(table: string): string[] {
  const byDevice = new Map<string, string>();
  for (const line of table.split('\n')) {
    const [device = '', escaped = '', type] = line.split(' ');
    const mount = escaped.replaceAll(/\\([0-7]{3})/g, (_, code: string) =>
      String.fromCharCode(parseInt(code, 8)),
    );
    const isDisk = device.startsWith('/dev/') && type !== 'squashfs';
    if (isDisk && (mount === '/' || !byDevice.has(device))) byDevice.set(device, mount);
  }
  return [...new Set(['/', ...byDevice.values()])];
}

async function usageOf(mount: string): Promise<DiskUsage[]> {
  const found = await statfs(mount).catch(() => undefined);
  return found
    ? [{ mount, totalBytes: found.blocks * found.bsize, availableBytes: found.bavail * found.bsize }]
    : [];
}

export async function resources(root: string): Promise<ResourcesReport> {
  const sensors = openSensors(root);
  sensors.read();
  await setTimeout(SPAN_MS);
  const readings = sensors.read();
  sensors.close();
  const accelerators = Object.entries(readings).filter(([metric]) => ['bpu', 'gpu', 'npu'].includes(metric));
  return {
    cpuPercent: readings.cpu,
    load: loadavg(),
    memoryBytes: totalmem(),
    memoryAvailableBytes: freemem(),
    disks: (await Promise.all(mountsIn(readValue('/proc/mounts')).map(usageOf))).flat(),
    accelerators: Object.fromEntries(accelerators),
  };
}

export async function temperature(root: string): Promise<TemperatureReport> {
  const { throttled } = await readSensors(root);
  return { sensors: readTemperatures(root), throttled: throttled === undefined ? undefined : throttled > 0 };
}
