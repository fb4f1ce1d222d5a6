// The board's own metrics. `root` is `/`, or a made-up tree in tests.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { HAS_PROC } from '../proc.ts';
import { power } from './power.ts';
import { detectProfile, type Profile } from './profiles.ts';
import { slidingShare } from './share.ts';
import { expand, Gauge, readValue } from './sysfs.ts';
import { celsiusIn, findThermometers } from './temperature.ts';
import { throttling } from './throttling.ts';

export const SAMPLE_PERIOD_MS = 100;

const POLICIES = 'sys/devices/system/cpu/cpufreq/policy*';

export type Readings = Record<string, number>;

type Open = (path: string) => Gauge;
/** NaN stands for a reading that cannot be had. */
type Sensor = () => Readings;

function highest(values: number[]): number {
  const known = values.filter(Number.isFinite);
  return known.length > 0 ? Math.max(...known) : NaN;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The fields that make up all time. Those after them are guests' time, which is counted as user time too. */
const CPU_TIMES = /^cpu +(\d+) (\d+) (\d+) (\d+)(?: (\d+) (\d+) (\d+) (\d+))?/;

/** Waiting for a disk is idle. */
function cpuTimes(stat: Gauge): { idle: number; total: number } {
  if (!HAS_PROC) {
    const total = sum(cpus().flatMap(({ times }) => Object.values(times)));
    return { idle: sum(cpus().map(({ times }) => times.idle)), total };
  }
  const ticks = CPU_TIMES.exec(stat.read()) ?? [];
  let total = 0;
  for (let field = 1; field < ticks.length; field++) total += +(ticks[field] ?? 0);
  return { idle: +(ticks[4] ?? NaN) + +(ticks[5] ?? 0), total };
}

function cpuAndMemory(root: string, open: Open): Sensor {
  const [stat, memory] = [open(join(root, 'proc/stat')), open(join(root, 'proc/meminfo'))];
  const share = slidingShare();
  return () => {
    const kB = /^MemTotal: +(\d+)[^]*?MemAvailable: +(\d+)/.exec(memory.read());
    const { idle, total } = cpuTimes(stat);
    return {
      cpu: Math.min(100, share(total - idle, total)),
      mem: 100 * (1 - Number(kB?.[2]) / Number(kB?.[1])),
    };
  };
}

function clock(root: string, open: Open): Sensor | undefined {
  const gauges = expand(root, `${POLICIES}/scaling_cur_freq`).map(open);
  if (gauges.length === 0) return undefined;
  return () => ({ cpu_freq: highest(gauges.map((gauge) => Number.parseFloat(gauge.read()) / 1000)) });
}

function temperatures(root: string, open: Open, profile: Profile): Sensor | undefined {
  const thermometers = findThermometers(root, profile).map(({ part, path }) => ({ part, gauge: open(path) }));
  if (thermometers.length === 0) return undefined;
  return () => {
    const values = thermometers.map(({ gauge }) => celsiusIn(gauge.read()));
    const of = (part: string): number => highest(values.filter((_, at) => thermometers[at]?.part === part));
    return { temp: highest(values), temp_cpu: of('cpu'), temp_bpu: of('bpu'), temp_ddr: of('ddr') };
  };
}

function accelerator(root: string, open: Open, { load }: Profile): Sensor | undefined {
  if (!load) return undefined;
  const gauges = load.files.flatMap((pattern) => expand(root, pattern)).map(open);
  return () => {
    const percents = gauges.flatMap((gauge) => load.percents(gauge.read()));
    // Averaging could hide an impossible reading, and the judge would then trust a broken sensor.
    const impossible = percents.find((percent) => percent < 0 || percent > 100);
    return { [load.metric]: impossible ?? sum(percents) / percents.length };
  };
}

export interface Sensors {
  /** A sensor that is missing or cannot be read is absent, never 0. `cpu` begins at the second reading. */
  read(): Readings;
  close(): void;
}

export function openSensors(root = '/'): Sensors {
  const profile = detectProfile(root);
  const gauges: Gauge[] = [];
  const open: Open = (path) => {
    const gauge = new Gauge(path);
    gauges.push(gauge);
    return gauge;
  };
  const sensors = [cpuAndMemory, clock, temperatures, accelerator, throttling, power].flatMap(
    (make): Sensor | [] => make(root, open, profile) ?? [],
  );
  return {
    read() {
      const readings: Readings = {};
      for (const sensor of sensors) {
        const values = sensor();
        for (const metric in values) {
          const value = values[metric] ?? NaN;
          if (Number.isFinite(value)) readings[metric] = Math.round(value * 100) / 100;
        }
      }
      return readings;
    },
    close: () => gauges.forEach((gauge) => gauge.close()),
  };
}

/** One reading of everything. It takes a tenth of a second, since CPU load is a difference. */
export async function readSensors(root = '/'): Promise<Readings> {
  const sensors = openSensors(root);
  sensors.read();
  await setTimeout(SAMPLE_PERIOD_MS);
  const readings = sensors.read();
  sensors.close();
  return readings;
}

export function readGovernor(root = '/'): string {
  return [...new Set(expand(root, `${POLICIES}/scaling_governor`).map((path) => readValue(path)))].join(', ');
}
