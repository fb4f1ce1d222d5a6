// What each process and each busy thread of a job does: time on a core, time waiting for one, disk traffic and memory.
import { basename } from 'node:path';
import type { Reading } from '../../shared/parsers/readings.ts';
import { namesIn, parseStat, type ProcessStat, readText, TICK_MS } from '../proc.ts';
import { type Limits, repeatAffordably } from '../sensors/pace.ts';
import { Gauge } from '../sensors/sysfs.ts';
import type { Recorder } from './recorder.ts';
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

class Thread {
  label: string | undefined;
  readonly #files: Record<'stat' | 'schedstat' | 'io', Gauge>;
  #last: Totals | undefined;

  constructor(folder: string) {
    const open = (name: string): Gauge => new Gauge(`${folder}/${name}`);
    this.#files = { stat: open('stat'), schedstat: open('schedstat'), io: open('io') };
  }

  /** What it did since the last look. Nothing at the first. */
  look(): { stat: ProcessStat; used: Totals } | undefined {
    const stat = parseStat(this.#files.stat.read());
    if (!stat) return undefined;
    const [ranNs = 0, waitedNs = 0] = this.#files.schedstat.read().split(' ').map(Number);
    const cpuMs = ranNs > 0 ? ranNs / 1e6 : stat.ownTicks * TICK_MS;
    const last = this.#last;
    // A thread that has not run has read and written nothing.
    const { readBytes, writtenBytes } = last?.cpuMs === cpuMs ? last : this.#traffic();
    const now = (this.#last = { cpuMs, waitMs: ranNs > 0 ? waitedNs / 1e6 : NaN, readBytes, writtenBytes });
    if (!last) return undefined;
    const grown = (key: keyof Totals): number => Math.max(0, now[key] - last[key]);
    const traffic = { readBytes: grown('readBytes'), writtenBytes: grown('writtenBytes') };
    return { stat, used: { cpuMs: grown('cpuMs'), waitMs: grown('waitMs'), ...traffic } };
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
    const looks = [...process.threads.values()].flatMap((thread) => {
      const look = thread.look();
      return look && look.stat.name !== SAMPLER ? { thread, ...look } : [];
    });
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
      process_rss: Math.max(...looks.map(({ stat }) => stat.rssPages)) * this.#pageMb,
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

/** Records until the result is called. `before` runs ahead of each turn. */
export function recordThreads(members: () => Members, recorder: Recorder, before: () => void): () => void {
  const watch = new ThreadWatch();
  function turn(): void {
    const timeMs = recorder.now();
    for (const reading of watch.read(members(), timeMs)) recorder.sample('BOARD', reading, timeMs);
  }
  const stop = repeatAffordably(PERIOD_MS, turn, before, LIMITS);
  return () => {
    stop();
    watch.close();
  };
}
