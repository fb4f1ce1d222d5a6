// What py-spy or perf finds in a workload, from outside and while moss profiles it.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratch } from '../../test/support/scratch.ts';

/** Samples by function. */
export type Counts = Map<string, number>;

const run = promisify(execFile);

/** Each stack has the outermost first. It counts for the innermost of `names` that it holds. */
function count(stacks: [frames: string[], samples: number][], names: string[]): Counts {
  const counts: Counts = new Map();
  for (const [frames, samples] of stacks) {
    const name = frames
      .flatMap((frame) => frame.split(/[^\w<>]+|(?<=\w)<|>(?=:)/))
      .findLast((word) => names.includes(word));
    if (name) counts.set(name, (counts.get(name) ?? 0) + samples);
  }
  return counts;
}

export async function pySpy(pid: number, seconds: number, names: string[]): Promise<Counts> {
  const file = join(scratch(), 'stacks');
  const flags = `record --idle --subprocesses --format raw --rate 50 --duration ${seconds} --pid ${pid}`;
  await run('py-spy', [...flags.split(' '), '--output', file]);
  const lines = readFileSync(file, 'utf8').matchAll(/^(.*) (\d+)$/gm);
  const framesOf = (path = ''): string[] => path.split(';').map((frame) => frame.split(' ')[0] ?? '');
  return count(
    Array.from(lines, ([, path, samples]) => [framesOf(path), Number(samples)]),
    names,
  );
}

export async function perf(pid: number, seconds: number, names: string[]): Promise<Counts> {
  const file = join(scratch(), 'perf.data');
  const pids = [pid, ...(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [])];
  await run('perf', [...`record -q -N -e cpu-clock:u -F 997 -p ${pids.join()} -o`.split(' '), file], {
    timeout: seconds * 1000,
    killSignal: 'SIGINT',
  }).catch((error: unknown) => {
    // It ends by the signal that stopped it, once its file is whole.
    if (!existsSync(file)) throw error;
  });
  const { stdout } = await run('perf', ['script', '-i', file, '-F', 'ip,sym'], { maxBuffer: 2 ** 26 });
  for (const one of pids) rmSync(`/tmp/perf-${one}.map`, { force: true });
  return count(
    stdout.split('\n').map((line) => [[line], 1]),
    names,
  );
}
