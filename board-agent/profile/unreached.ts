// The processes of a job that no sampler reports on: which they are, and why.
import { readlinkSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { type ProcessStat, readText, TICK_MS } from '../proc.ts';
import { attachPerf, type Perf } from './perf.ts';
import { LIBRARY, type Reports, type Sampled } from './reports.ts';
import type { Tally } from './tally.ts';

const MOST_NAMED = 20;
const MOST_PERFS = 4;
/** A process that has used less is a launcher, or has only just begun. */
const BUSY_MS = 100;
const INTERPRETER = /^(python|node)/;

interface Suspect {
  name: string;
  reason: string;
  perf?: Perf | undefined;
}

function programOf(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/exe`);
  } catch {
    return undefined;
  }
}

/** A process's own CPU time. ProcessStat counts its children's too. */
function ownCpuMs(pid: number): number {
  const [user, system] = readText(`/proc/${pid}/stat`).split(') ').at(-1)?.split(' ').slice(11) ?? [];
  return (Number(user) + Number(system)) * TICK_MS;
}

function reasonFor(pid: number, program: string | undefined, folder: string, nativeGap?: string): string {
  const isSetuid = program && (statSync(program, { throwIfNoEntry: false })?.mode ?? 0) & 0o6000;
  if (program === undefined || isSetuid) return 'it is setuid, or runs as another user';
  const has = (variable: string): boolean =>
    readText(`/proc/${pid}/environ`)
      .split('\0')
      .some((entry) => entry.startsWith(`${variable}=`) && entry.includes(folder));
  const lost = (variable: string): string =>
    `whatever started it replaced ${variable}, which loads the sampler`;
  if (basename(program).startsWith('python')) {
    const args = readText(`/proc/${pid}/cmdline`).split('\0').slice(1);
    const options = args.slice(0, args.findIndex((arg) => !arg.startsWith('-')) + 1);
    const flag = options.map((arg) => /^-[bBdiOPqsuvx]*([SIE])/.exec(arg)?.[1]).find(Boolean);
    if (flag) return `Python's -${flag} keeps the sampler from loading`;
    return has('PYTHONPATH') ? 'it is Python 2, or loads another sitecustomize first' : lost('PYTHONPATH');
  }
  if (basename(program).startsWith('node'))
    return has('NODE_OPTIONS') ? 'this Node has no inspector' : lost('NODE_OPTIONS');
  const maps = readText(`/proc/${pid}/maps`);
  if (!/\/ld-[^/]*\.so/.test(maps)) return 'it is linked statically';
  if (maps.includes(LIBRARY)) return "it blocks the sampler's signal, or is built with ThreadSanitizer";
  return nativeGap ?? lost('LD_PRELOAD');
}

export class Unreached {
  readonly #suspects = new Map<number, Suspect>();
  readonly #reports: Reports;
  readonly #folder: string;
  readonly #nativeGap: string | undefined;
  #seen = new Set<string>();

  constructor(reports: Reports, folder: string, nativeGap: string | undefined) {
    this.#reports = reports;
    this.#folder = folder;
    this.#nativeGap = nativeGap;
  }

  /** A program is judged from its second look on, when its sampler has had time to speak. */
  look(members: ProcessStat[]): void {
    const seen = new Set<string>();
    for (const { pid, name } of members) {
      seen.add(`${pid} ${name}`);
      this.#suspects.get(pid)?.perf?.limit();
      if (!this.#seen.has(`${pid} ${name}`) || this.#suspects.has(pid) || this.#suspects.size >= MOST_NAMED)
        continue;
      const program = programOf(pid);
      const isInterpreter = INTERPRETER.test(basename(program ?? ''));
      const sampled = this.#sampledOf(pid, program);
      const isCovered = sampled && !sampled.gap && (isInterpreter || sampled.cpuMs > 0);
      // The shell around a workload is not worth a word, but a program of the user's own is, even if it only waits.
      const matters =
        (!sampled && (isInterpreter || !/^(\/usr)?\/s?bin\//.test(program ?? ''))) ||
        ownCpuMs(pid) >= (sampled ? 10 * BUSY_MS : BUSY_MS);
      if (isCovered || !matters) continue;
      const reason = sampled?.gap ?? reasonFor(pid, program, this.#folder, this.#nativeGap);
      const perfs = [...this.#suspects.values()].filter(({ perf }) => perf).length;
      // Of an interpreter, perf would show the insides.
      const perf = isInterpreter || perfs >= MOST_PERFS ? undefined : attachPerf(pid, name, this.#folder);
      this.#suspects.set(pid, { name, reason, perf });
    }
    this.#seen = seen;
  }

  /** Adds what perf saw, and gives a sentence for each process that is not wholly in the profile. */
  async finish(tally: Tally, zeroMs: number): Promise<string[]> {
    const gaps = new Set<string>();
    for (const [pid, { name, reason, perf }] of this.#suspects) {
      const sampled = this.#reports.of(pid);
      // An interpreter may be slow to start.
      if (!perf && sampled && sampled.sampler !== 'native' && !sampled.gap) continue;
      const trouble = await perf?.finish(tally, zeroMs);
      if (perf && !trouble)
        gaps.add(`${name} was sampled by perf, which misses its start and its waits: ${reason}.`);
      else gaps.add(`${name} could not be profiled: ${reason}${trouble ? `, and ${trouble}` : ''}.`);
    }
    return [...gaps];
  }

  /** After an exec, the last word from a process is that of the program that it was before. */
  #sampledOf(pid: number, program = ''): Sampled | undefined {
    const sampled = this.#reports.of(pid);
    const name = basename(program).replace(/ \(deleted\)$/, '');
    return sampled?.sampler === 'native' && sampled.name !== name ? undefined : sampled;
  }
}
