import { setTimeout } from 'node:timers/promises';
import { Exit, MossError } from '../../shared/error.ts';
import type { ProcessesReport } from '../../shared/generated/moss/board/v1/ProcessesReport.ts';
import { breathe } from '../../shared/hashing.ts';
import { SPAN_MS } from './resources.ts';
import { namesIn, textOf } from './system-files.ts';

const MOST_LISTED = 20;
/** USER_HZ is 100 on every architecture that Node runs on. */
const TICK_MS = 10;

interface Reading {
  name: string;
  state: string;
  cpuMs: number;
  pages: number;
  atMs: number;
}

async function readAll(root: string): Promise<Map<string, Reading>> {
  const readings = new Map<string, Reading>();
  for (const pid of namesIn(root, 'proc').filter((name) => /^\d+$/.test(name))) {
    await breathe();
    // The name may itself hold spaces and brackets.
    const [, name, rest] = /^\d+ \((.*)\) (.*)$/s.exec(textOf(root, 'proc', pid, 'stat')) ?? [];
    if (name === undefined || rest === undefined) continue;
    const fields = rest.split(' ');
    const cpuMs = (Number(fields[11]) + Number(fields[12])) * TICK_MS;
    readings.set(pid, {
      name,
      state: fields[0] ?? '',
      cpuMs,
      pages: Number(fields[21]),
      atMs: performance.now(),
    });
  }
  return readings;
}

function cpuPercent(before: Reading | undefined, after: Reading): number {
  if (!before) return 0;
  return Math.max(0, Math.round(((after.cpuMs - before.cpuMs) / (after.atMs - before.atMs)) * 100));
}

function userNames(root: string): Map<string | undefined, string | undefined> {
  const rows = textOf(root, 'etc/passwd').split('\n');
  return new Map(rows.map((row) => row.split(':')).map(([name, , uid]) => [uid, name]));
}

export async function processes(root: string): Promise<ProcessesReport> {
  const before = await readAll(root);
  if (before.size === 0) throw new MossError(Exit.failed, 'This system lists no processes under /proc.');
  await setTimeout(SPAN_MS);
  const after = await readAll(root);
  const users = userNames(root);
  const busiest = [...after]
    .map(([pid, reading]) => ({ ...reading, pid, cpu: cpuPercent(before.get(pid), reading) }))
    .toSorted((a, b) => b.cpu - a.cpu || b.pages - a.pages)
    .slice(0, MOST_LISTED);
  return {
    total: after.size,
    processes: busiest.map(({ pid, name, state, cpu }) => {
      const status = textOf(root, 'proc', pid, 'status');
      const uid = /^Uid:\s+(\d+)/m.exec(status)?.[1] ?? '';
      const rssBytes = Number(/^VmRSS:\s+(\d+)/m.exec(status)?.[1] ?? 0) * 1024;
      return { pid: Number(pid), name, state, user: users.get(uid) ?? uid, cpuPercent: cpu, rssBytes };
    }),
  };
}
