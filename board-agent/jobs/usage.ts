// What the workload uses (`job_cpu`, `job_rss`), and what the agent itself does.
import { parseStat, statOf, TICK_MS } from '../proc.ts';
import type { Readings, Sensors } from '../sensors/sensors.ts';
import { slidingShare } from '../sensors/share.ts';
import { Gauge } from '../sensors/sysfs.ts';
import type { Family } from './family.ts';

export const MB = 2 ** 20;
/** Listing /proc costs more than all the other readings together. */
const READINGS_PER_CENSUS = 5;

/** 4 KiB on most boards, but 16 KiB on a Raspberry Pi 5, and Node has no call for it. */
export function pageBytes(): number {
  return 2 ** Math.round(Math.log2(process.memoryUsage.rss() / (statOf(process.pid)?.rssPages ?? NaN)));
}

/** Summed over the whole family. CPU is in percent of one core, as `top` gives it. */
export function watchUsage(family: Pick<Family, 'members'>): Sensors {
  const gauges = new Map<number, Gauge>();
  const loadAverage = new Gauge('/proc/loadavg');
  let lastNewest: string | undefined;
  const share = slidingShare();
  const pageMb = pageBytes() / MB;
  let [count, lastTicks, usedMs] = [0, 0, 0];

  function census(): void {
    // The file ends in the newest process id. While that stands, nobody new can have joined.
    const newest = loadAverage.read().split(' ').at(-1);
    if (newest && newest === lastNewest) return;
    lastNewest = newest;
    const pids = family.members('quick').map(({ pid }) => pid);
    for (const [pid, gauge] of gauges) {
      if (pids.includes(pid)) continue;
      gauge.close();
      gauges.delete(pid);
    }
    for (const pid of pids) if (!gauges.has(pid)) gauges.set(pid, new Gauge(`/proc/${pid}/stat`));
  }

  return {
    read(): Readings {
      // Most workloads start their processes at once.
      if (count < READINGS_PER_CENSUS || count % READINGS_PER_CENSUS === 0) census();
      count++;
      let isAlive = false;
      let ticks = 0;
      let rssPages = 0;
      for (const gauge of gauges.values()) {
        const stat = parseStat(gauge.read());
        if (!stat) continue;
        isAlive ||= !stat.isDead;
        ticks += stat.cpuTicks;
        rssPages += stat.rssPages;
      }
      if (!isAlive) return {};
      // The sum falls when an orphan dies, since no member inherits its time.
      usedMs += Math.max(0, ticks - lastTicks) * TICK_MS;
      lastTicks = ticks;
      const cpu = share(usedMs, performance.now());
      const rss = rounded(rssPages * pageMb);
      return Number.isNaN(cpu) ? { job_rss: rss } : { job_cpu: rounded(cpu), job_rss: rss };
    },
    close: () => [loadAverage, ...gauges.values()].forEach((gauge) => gauge.close()),
  };
}

export interface Cost {
  cpuPercent: number;
  peakRssMb: number;
}

/** Each call gives the agent's cost from now until then. The peak is the highest seen at any call. */
export function meterAgent(): () => Cost {
  const [startMs, startUsage] = [performance.now(), process.cpuUsage()];
  let peak = 0;
  return () => {
    const { user, system } = process.cpuUsage(startUsage);
    peak = Math.max(peak, process.memoryUsage.rss());
    return {
      cpuPercent: rounded((user + system) / 10 / (performance.now() - startMs)),
      peakRssMb: rounded(peak / MB),
    };
  };
}

export function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
