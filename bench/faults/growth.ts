// Whether a process's memory and descriptors stay flat.
import { readdirSync } from 'node:fs';
import { textOf } from './rig.ts';

export interface Reading {
  rssMb: number;
  descriptors: number;
  cpuSeconds: number;
}

export interface Growth {
  early: Reading;
  late: Reading;
  isFlat: boolean;
}

/** Room for a heap that is not yet collected, and for a call that is in flight. */
const SLACK = { rssShare: 0.1, descriptors: 2 };

export function readProcess(pid: number): Reading {
  const stat = textOf(`/proc/${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return {
    rssMb: Number(/VmRSS:\s+(\d+)/.exec(textOf(`/proc/${pid}/status`))?.[1]) / 1024,
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    cpuSeconds: (Number(fields[11]) + Number(fields[12])) / 100,
  };
}

function medianOf(readings: Reading[]): Reading {
  const median = (key: keyof Reading): number =>
    readings.map((reading) => reading[key]).toSorted((a, b) => a - b)[readings.length >> 1] ?? NaN;
  return { rssMb: median('rssMb'), descriptors: median('descriptors'), cpuSeconds: median('cpuSeconds') };
}

/** Compares the second quarter with the last. The first is warm-up. */
export function growthOf(readings: Reading[]): Growth {
  const quarter = Math.ceil(readings.length / 4);
  const [early, late] = [medianOf(readings.slice(quarter, 2 * quarter)), medianOf(readings.slice(-quarter))];
  const isFlat =
    late.rssMb <= early.rssMb * (1 + SLACK.rssShare) &&
    late.descriptors <= early.descriptors + SLACK.descriptors;
  return { early, late, isFlat };
}
