import { setTimeout } from 'node:timers/promises';
import { Exit, MossError } from '../../shared/error.ts';
import type { ProcessesReport } from '../../shared/generated/moss/board/v1/ProcessesReport.ts';
import { breathe } from '../../shared/hashing.ts';
import { allPids, HAS_PROC, readText, parseStat, TICK_MS, type ProcessStat } from '../proc.ts';
import { SPAN_MS } from './resources.ts';

const MOST_LISTED = 20;

type Reading = ProcessStat & { atMs: number; ownTicks: number };

async function readAll(): Promise<Map<number, Reading>> {
  const readings = new Map<number, Reading>();
  for (const pid of allPids()) {
    await breathe();
    const text = readText(`/proc/${pid}/stat`);
    const stat = parseStat(text);
    // Without its children's time, all of which would be counted in the moment that one ends.
    const [user, system] = text
      .slice(text.lastIndexOf(')') + 2)
      .split(' ')
      .slice(11, 13);
    if (stat)
      readings.set(pid, { ...stat, atMs: performance.now(), ownTicks: Number(user) + Number(system) });
  }
  return readings;
}

function cpuPercent(before: Reading | undefined, after: Reading): number {
  if (before?.startTicks !== after.startTicks) return 0;
  return Math.round((100 * (after.ownTicks - before.ownTicks) * TICK_MS) / (after.atMs - before.atMs));
}

function userNames(): Map<string | undefined, string | undefined> {
  const rows = readText('/etc/passwd').split('\n');
  return new Map(rows.map((row) => row.split(':')).map(([name, , uid]) => [uid, name]));
}

export async function processes(): Promise<ProcessesReport> {
  if (!HAS_PROC) throw new MossError(Exit.failed, 'This system has no /proc to list processes from.');
  const before = await readAll();
  await setTimeout(SPAN_MS);
  const after = await readAll();
  const users = userNames();
  const busiest = [...after.values()]
    .map((reading) => ({ ...reading, cpu: cpuPercent(before.get(reading.pid), reading) }))
    .toSorted((a, b) => b.cpu - a.cpu || b.rssPages - a.rssPages)
    .slice(0, MOST_LISTED);
  return {
    total: after.size,
    processes: busiest.map(({ pid, name, cpu }) => {
      const status = readText(`/proc/${pid}/status`);
      const field = (key: string): string => new RegExp(`^${key}:\\s+(\\S+)`, 'm').exec(status)?.[1] ?? '';
      const user = users.get(field('Uid')) ?? field('Uid');
      return {
        pid,
        name,
        user,
        state: field('State'),
        cpuPercent: cpu,
        rssBytes: Number(field('VmRSS')) * 1024,
      };
    }),
  };
}
