// What each process and each busy thread of a job does: time on a core, time waiting for one, disk traffic and memory.
import { basename } from 'node:path';
import type { Reading } from '../../shared/parsers/readings.ts';
import { namesIn, parseStat, type ProcessStat, readText, TICK_MS } from '../proc.ts';
import { costed, type Limits } from '../sensors/pace.ts';
import { SAMPLE_PERIOD_MS } from '../sensors/sensors.ts';
import { Gauge } from '../sensors/sysfs.ts';
import { MB, pageBytes, rounded } from './usage.ts';

/** No verdict rests on these readings, so a slow board, or a job of many threads, gets few of them. */
const LIMITS: Limits = { budget: 0.002, longestMs: 10_000 };
const PERIOD_MS = 500;

/** A thread gets series of its own once it has wanted a core for this share of a period, or has waited for a disk. */
const BUSY_PERCENT = 5;
/** Of processes, and of threads: a job that keeps starting new ones must not fill the run's log. */
const MOST_SERIES = 32;
/** Each thread holds up to three files open. */
const MOST_THREADS = 256;
/** The profiler's own thread inside a Python process, which is no work of the job's. */
const SAMPLER = 'moss-sampler';
const SCRIPT = /^[^\s=]+\.(?:py|[cm]?js|sh)$/;

/** Running totals, or their growth in a period. NaN where the kernel keeps no such count. */
type Totals = Record<'cpuMs' | 'waitMs' | 'readBytes' | 'writtenBytes', number>;

function growthOf(before: Totals, now: Totals): Totals {
  const grown = (key: keyof Totals): number => Math.max(0, now[key] - before[key]);
  return {
    cpuMs: grown('cpuMs'),
    waitMs: grown('waitMs'),
    readBytes: grown('readBytes'),
    writtenBytes: grown('writtenBytes'),
  };
}

interface Look {
  stat: ProcessStat;
  used: Totals;
}

class Thread {
  label: string | undefined;
  readonly #files: Record<'stat' | 'schedstat' | 'io', Gauge>;
  #last: { schedule: string; totals: Totals; asleep: Look | undefined } | undefined;

  constructor(folder: string) {
    const open = (name: string): Gauge => new Gauge(`${folder}/${name}`);
    this.#files = { stat: open('stat'), schedstat: open('schedstat'), io: open('io') };
  }

  /** What it did since the last look. Nothing at the first. */
  look(mustRead: boolean): Look | undefined {
    const schedule = this.#files.schedstat.read();
    const last = this.#last;
    // Most threads of most programs sleep. One that has not run since is as it was.
    if (!mustRead && last?.schedule === schedule && last.asleep) return last.asleep;
    const stat = parseStat(this.#files.stat.read());
    if (!stat) return undefined;
    const [ranNs = 0, waitedNs = 0] = schedule.split(' ').map(Number);
    const cpuMs = ranNs > 0 ? ranNs / 1e6 : stat.ownTicks * TICK_MS;
    // A thread that has not run has read and written nothing.
    const { readBytes, writtenBytes } = last?.totals.cpuMs === cpuMs ? last.totals : this.#traffic();
    const totals = { cpuMs, waitMs: ranNs > 0 ? waitedNs / 1e6 : NaN, readBytes, writtenBytes };
    const asleep = ranNs > 0 && !stat.isBlocked ? { stat, used: growthOf(totals, totals) } : undefined;
    this.#last = { schedule, totals, asleep };
    return last && { stat, used: growthOf(last.totals, totals) };
  }

  close(): void {
    for (const gauge of Object.values(this.#files)) gauge.close();
  }

  #traffic(): Pick<Totals, 'readBytes' | 'writtenBytes'> {
    const [, read, written] = /^read_bytes: (\d+)\nwrite_bytes: (\d+)/m.exec(this.#files.io.read()) ?? [];
    return { readBytes: Number(read), writtenBytes: Number(written) };
  }
}

interface Process {
  label?: string | undefined;
  threads: Map<string, Thread>;
}

/** Gives each name once: the second `worker` is `worker#2`. Nothing once there are too many. */
function labeller(): (name: string) => string | undefined {
  const names: string[] = [];
  return (name) => {
    if (names.length >= MOST_SERIES) return undefined;
    names.push(name);
    const count = names.filter((other) => other === name).length;
    return count === 1 ? name : `${name}#${count}`;
  };
}

/** A gauge reads bytes, and a name may be UTF-8. */
const decoded = (name: string): string => Buffer.from(name, 'latin1').toString();

/** The kernel calls every Python program `python3`, so a script goes by its file. */
function nameOfProcess(folder: string, { name }: ProcessStat): string {
  const [program = '', ...words] = readText(`${folder}/cmdline`).split('\0');
  const script = words.find((word) => !word.startsWith('-')) ?? '';
  return /^(?:python|node|(?:ba|da)?sh$)/.test(basename(program)) && SCRIPT.test(script)
    ? basename(script)
    : decoded(name);
}

/** Process ids, each with the name that the check gives to what started it, if any. */
type Members = ReadonlyMap<number, string>;

/** Reads only the members' entries. `root` is `/proc`, or a made-up tree in tests. */
export class ThreadWatch {
  readonly #root: string;
  readonly #processes = new Map<number, Process>();
  readonly #labels = { process: labeller(), thread: labeller() };
  readonly #pageMb = pageBytes() / MB;
  #open = 0;
  #lastMs = NaN;

  constructor(root = '/proc') {
    this.#root = root;
  }

  /** Each reading tells of the time since the last call. */
  read(members: Members, timeMs: number): Reading[] {
    const periodMs = timeMs - this.#lastMs;
    this.#lastMs = timeMs;
    for (const [pid, process] of this.#processes) {
      if (members.has(pid)) continue;
      this.#keepOnly(process, []);
      this.#processes.delete(pid);
    }
    return [...members]
      .flatMap(([pid, part]) => this.#readProcess(pid, part, periodMs))
      .filter(({ value }) => Number.isFinite(value));
  }

  close(): void {
    this.read(new Map(), NaN);
  }

  #keepOnly({ threads }: Process, ids: string[]): void {
    const alive = new Set(ids);
    for (const [id, thread] of threads) {
      if (alive.has(id)) continue;
      thread.close();
      threads.delete(id);
      this.#open--;
    }
  }

  #readProcess(pid: number, part: string, periodMs: number): Reading[] {
    const folder = `${this.#root}/${pid}`;
    const process: Process = this.#processes.get(pid) ?? { threads: new Map<string, Thread>() };
    this.#processes.set(pid, process);
    const ids = namesIn(`${folder}/task`);
    this.#keepOnly(process, ids);
    for (const id of ids) {
      if (process.threads.has(id) || this.#open >= MOST_THREADS) continue;
      process.threads.set(id, new Thread(`${folder}/task/${id}`));
      this.#open++;
    }
    const looks: (Look & { thread: Thread })[] = [];
    let rssPages = 0;
    for (const thread of process.threads.values()) {
      // Any thread tells the process's memory, but for a first one that has exited.
      const look = thread.look(rssPages === 0);
      if (!look || look.stat.name === SAMPLER) continue;
      looks.push({ thread, stat: look.stat, used: look.used });
      rssPages ||= look.stat.rssPages;
    }
    const main = (looks.find(({ stat }) => stat.pid === pid) ?? looks[0])?.stat;
    if (!main || main.isDead) return [];
    const label = (process.label ??= this.#labels.process(
      nameOfProcess(folder, main) + (part && `@${part}`),
    ));
    if (label === undefined) return [];

    const percent = (ms: number): number => (100 * ms) / periodMs;
    const rate = (bytes: number): number => bytes / MB / (periodMs / 1000);
    const total = (key: keyof Totals): number => looks.reduce((sum, { used }) => sum + used[key], 0);
    const readings = readingsOf(label, {
      process_cpu: percent(total('cpuMs')),
      process_wait: percent(total('waitMs')),
      process_rss: rssPages * this.#pageMb,
      process_read: rate(total('readBytes')),
      process_write: rate(total('writtenBytes')),
    });
    for (const { thread, stat, used } of looks) {
      if (stat.isBlocked || percent(used.cpuMs + (used.waitMs || 0)) >= BUSY_PERCENT) {
        const own = stat.name === main.name ? 'thread' : decoded(stat.name);
        thread.label ??= this.#labels.thread(`${label}/${stat.pid === pid ? 'main' : own}`);
      }
      if (thread.label === undefined) continue;
      readings.push(
        ...readingsOf(thread.label, {
          // The kernel adds to its counts in steps, so a period can be charged with a little of the one before.
          thread_cpu: Math.min(100, percent(used.cpuMs)),
          thread_wait: Math.min(100, percent(used.waitMs)),
          thread_io: rate(used.readBytes + used.writtenBytes),
          thread_blocked: stat.isBlocked ? 100 : 0,
        }),
      );
    }
    return readings;
  }
}

function readingsOf(series: string, values: Record<string, number>): Reading[] {
  return Object.entries(values).map(([metric, value]) => ({ metric, series, value: rounded(value) }));
}

/** Has no timer, since waking is dear: `read` is called with the sensors, and gives readings when they are due. */
export function watchThreads(members: () => Members): { read(timeMs: number): Reading[]; close(): void } {
  const watch = new ThreadWatch();
  let readings: Reading[] = [];
  let [nowMs, dueMs] = [0, NaN];
  const turn = costed(() => (readings = watch.read(members(), nowMs)), LIMITS);
  return {
    read(timeMs) {
      nowMs = timeMs;
      if (Number.isNaN(dueMs)) dueMs = timeMs + PERIOD_MS;
      if (timeMs < dueMs - SAMPLE_PERIOD_MS / 2) return [];
      dueMs = timeMs + turn(PERIOD_MS);
      return readings;
    },
    close: () => watch.close(),
  };
}
