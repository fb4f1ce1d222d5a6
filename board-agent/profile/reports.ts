// What the samplers say. All write JSON lines to one pipe, which drops what does not fit and so never holds them up.
import type { Tally } from './tally.ts';

/** Times are in milliseconds of the monotonic clock. */
type Report =
  /** A new program, or one that starts its tables anew. */
  | [kind: 'process', pid: number, sampler: string, name: string]
  | [kind: 'frame', pid: number, id: number, name: string, file: string, line: number]
  | [kind: 'module', pid: number, start: number, end: number, base: number, path: string]
  | [kind: 'gap', pid: number, reason: string]
  /** `stack` has the innermost first: ids of frames or, with `call`, addresses. `call` is what was waited in. */
  | [
      kind: 'sample',
      pid: number,
      tid: number,
      thread: string,
      endMs: number,
      wallMs: number,
      cpuMs: number,
      wakes: number,
      stack: number[],
      call?: string,
    ];

export interface Sampled {
  sampler: string;
  name: string;
  /** The CPU time that its samples account for. */
  cpuMs: number;
  /** Why its sampler gave up. */
  gap?: string;
}

interface Tables extends Sampled {
  frames: Map<number, number>;
  modules: { start: number; end: number; base: number; path: string }[];
}

/** The file that the sampler for C and C++ is built as. */
export const LIBRARY = 'moss-sampler.so';

const MOST_PROCESSES = 2000;
const LONGEST_LINE = 8192;

export class Reports {
  readonly #tally: Tally;
  readonly #zeroMs: number;
  readonly #processes = new Map<number, Tables>();
  #rest = '';

  /** `zeroMs` is the workload's start. */
  constructor(tally: Tally, zeroMs: number) {
    this.#tally = tally;
    this.#zeroMs = zeroMs;
  }

  of(pid: number): Sampled | undefined {
    return this.#processes.get(pid);
  }

  push(text: string): void {
    const lines = (this.#rest + text).split('\n');
    this.#rest = lines.pop()?.slice(0, LONGEST_LINE) ?? '';
    for (const line of lines) {
      try {
        this.#take(JSON.parse(line));
      } catch {
        // A line was cut short as the pipe filled. It is one sample among thousands.
      }
    }
  }

  #take(report: Report): void {
    const pid = report[1];
    const known = this.#processes.get(pid);
    // The map's order is that of the last word from each, so the long dead go first.
    this.#processes.delete(pid);
    const process: Tables | undefined =
      report[0] === 'process'
        ? { sampler: report[2], name: report[3], cpuMs: 0, frames: new Map(), modules: [] }
        : known;
    if (!process) return;
    this.#processes.set(pid, process);
    const [oldest = 0] = this.#processes.keys();
    if (this.#processes.size > MOST_PROCESSES) this.#processes.delete(oldest);

    if (report[0] === 'gap') process.gap = report[2];
    else if (report[0] === 'frame') {
      const [, , id, name, file, line] = report;
      process.frames.set(id, this.#tally.place({ function: name, file, line: Math.max(0, line) }));
    } else if (report[0] === 'module') {
      const [, , start, end, base, path] = report;
      process.modules = [
        { start, end, base, path },
        ...process.modules.filter((other) => other.start !== start),
      ];
    } else if (report[0] === 'sample') this.#sample(process, report);
  }

  #sample(process: Tables, report: Extract<Report, { 0: 'sample' }>): void {
    const [, pid, tid, name, clockMs, wallMs, cpuMs, wakes, stack, call] = report;
    const tally = this.#tally;
    const endMs = clockMs - this.#zeroMs;
    // A program with a clock of its own, as under faketime, must not fill years of slices.
    if (!(clockMs <= monotonicMs() + 1000)) return;
    const places = stack.flatMap((id) => {
      if (call === undefined) return process.frames.get(id) ?? [];
      const module = process.modules.find(({ start, end }) => id >= start && id < end);
      return module ? tally.place({ module: module.path, offset: id - module.base }) : [];
    });
    if (call) places.unshift(tally.place({ function: call, file: '', line: 0 }));
    if (places.length === 0) return;
    process.cpuMs += cpuMs;
    const { sampler } = process;
    const thread = { process: process.name, name, isMain: tid === pid, sampler };
    tally.add(tally.thread(`${pid} ${tid} ${process.name}`, thread), places, { endMs, wallMs, cpuMs, wakes });
  }
}

/** The clock that the samplers and perf read. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}
