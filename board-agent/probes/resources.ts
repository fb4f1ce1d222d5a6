import { statfs } from 'node:fs/promises';
import { cpus, freemem, loadavg, totalmem } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import type { DiskUsage } from '../../shared/generated/moss/board/v1/DiskUsage.ts';
import type { ResourcesReport } from '../../shared/generated/moss/board/v1/ResourcesReport.ts';
import { textOf } from './system-files.ts';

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

function cpuTimes(): { busy: number; all: number } {
  const times = cpus().map((cpu) => cpu.times);
  const busy = times.reduce((sum, { user, nice, sys, irq }) => sum + user + nice + sys + irq, 0);
  return { busy, all: times.reduce((sum, { idle }) => sum + idle, busy) };
}

export async function resources(): Promise<ResourcesReport> {
  const before = cpuTimes();
  await setTimeout(SPAN_MS);
  const after = cpuTimes();
  const share = (after.busy - before.busy) / (after.all - before.all);
  return {
    cpuPercent: share >= 0 && share <= 1 ? Math.round(share * 1000) / 10 : undefined,
    load: loadavg(),
    memoryBytes: totalmem(),
    memoryAvailableBytes: freemem(),
    disks: (await Promise.all(mountsIn(textOf('/proc/mounts')).map(usageOf))).flat(),
  };
}
