// perf, for a program that the preloaded sampler cannot reach. It attaches from outside, and sees CPU time only.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../../shared/error.ts';
import { readText } from '../proc.ts';
import { findProgram } from '../programs.ts';
import { frameAt } from './symbols.ts';
import type { Frame, Tally } from './tally.ts';
import { runTool } from './tools.ts';

const HERTZ = 99;
const MOST_BYTES = 4 * 2 ** 20;
const STOP_MS = 5000;

export interface Perf {
  /** Stops recording once the file is as large as it may be. */
  limit(): void;
  /** Adds what it saw. Gives the reason if that is not all. */
  finish(tally: Tally, zeroMs: number): Promise<string | undefined>;
}

function readSamples(printed: string, process: string, tally: Tally, zeroMs: number): void {
  for (const block of printed.split('\n\n')) {
    const [, pid, tid, seconds] = /^\s*(\d+)\/(\d+)\s+([\d.]+):/.exec(block) ?? [];
    const frames = Array.from(
      block.matchAll(/^\t\s*[\da-f]+ (.*) \((.*)\)(?:\n {2}(.*))?/gm),
      ([, name = '', module = '', place = '']): Frame => frameAt(module, name, place),
    );
    // Without frame pointers, the callers are noise.
    const known = frames.filter(({ file }, index) => index === 0 || file !== '[unknown]');
    if (known.length === 0) continue;
    const thread = tally.thread(`perf ${tid}`, { process, name: '', isMain: pid === tid, sampler: 'perf' });
    const [endMs, ms] = [Number(seconds) * 1000 - zeroMs, 1000 / HERTZ];
    const places = known.map((frame) => tally.place(frame));
    tally.add(thread, places, { endMs, wallMs: ms, cpuMs: ms, wakes: 1 });
  }
}

/** Nothing if the board has no perf. It ends by itself with the process. */
export function attachPerf(pid: number, name: string, folder: string): Perf | undefined {
  const perf = findProgram('perf');
  if (!perf) return undefined;
  const file = join(folder, `perf-${pid}.data`);
  // Without root, a kernel may refuse a request that includes its own stacks.
  const what = `-e cpu-clock:u -F ${HERTZ} -g --user-callchains -k CLOCK_MONOTONIC`;
  const flags = `record -q -N -B ${what} -p ${pid} -o`.split(' ');
  const child = spawn(perf, [...flags, file], { stdio: 'ignore' });
  const ended = once(child, 'exit').catch(() => {});
  const size = (): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  let isCut = false;
  return {
    limit() {
      if (!isCut && size() > MOST_BYTES) isCut = child.kill('SIGINT');
    },
    async finish(tally, zeroMs) {
      child.kill('SIGINT');
      await Promise.race([ended, setTimeout(STOP_MS, undefined, { ref: false })]);
      child.kill('SIGKILL');
      try {
        const level = readText('/proc/sys/kernel/perf_event_paranoid').trim();
        if (size() === 0) return `perf could not attach to it (kernel.perf_event_paranoid is ${level})`;
        const script = (...fields: string[]): Promise<string> =>
          runTool(perf, ['script', '-i', file, '--no-inline', '-F', ...fields]);
        const fields = 'pid,tid,time,ip,sym,dso';
        // Some builds of perf take minutes to find lines.
        const printed = await script(`${fields},srcline`, '--full-source-path').catch(() => script(fields));
        readSamples(printed, name, tally, zeroMs);
        return isCut ? 'perf recorded only its first minutes' : undefined;
      } catch (error) {
        return `perf failed (${messageOf(error)})`;
      } finally {
        rmSync(file, { force: true });
      }
    },
  };
}
