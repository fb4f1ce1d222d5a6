// Timing a command, and setting two beside each other.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { scratch } from '../../test/support/scratch.ts';

export interface Place {
  workspace: string;
  env: NodeJS.ProcessEnv;
}

/** One line of the result. It holds if `moss / peer` is at most `target`. */
export interface Comparison {
  work: string;
  peerName: string;
  unit: string;
  moss: number;
  peer: number;
  target: number;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

export async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Gives its output. A command that fails has measured nothing, so that throws. */
export async function run({ workspace, env }: Place, [program = '', ...args]: string[]): Promise<string> {
  const child = spawn(program, args, { cwd: workspace, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  if (code !== 0) throw new Error(`${[program, ...args].join(' ')} exited ${code}:\n${stderr}${stdout}`);
  return stdout;
}

export const timed = (place: Place, command: string[]): Promise<number> => elapsed(() => run(place, command));

export interface Cost {
  ms: number;
  cpuMs: number;
  /** Peak memory. */
  mb: number;
}

const NOTE_USAGE = `if (require('worker_threads').isMainThread) process.on('exit', () => require('fs').writeFileSync(__dirname + '/usage', JSON.stringify(process.resourceUsage())));`;

/** What a Node program takes, without its children. */
export async function costOf(place: Place, [node = '', ...args]: string[]): Promise<Cost> {
  const folder = scratch({ 'note.cjs': NOTE_USAGE });
  const ms = await timed(place, [node, '--require', join(folder, 'note.cjs'), ...args]);
  const usage: NodeJS.ResourceUsage = JSON.parse(readFileSync(join(folder, 'usage'), 'utf8'));
  return { ms, cpuMs: (usage.userCPUTime + usage.systemCPUTime) / 1000, mb: usage.maxRSS / 1024 };
}

/** The median of each. They take turns, so that a busy moment hits both, after one round that warms them up. */
export async function inTurns(
  rounds: number,
  moss: () => Promise<number>,
  peer: () => Promise<number>,
): Promise<Pick<Comparison, 'moss' | 'peer'>> {
  const pairs: [number, number][] = [];
  while (pairs.length <= rounds) pairs.push([await moss(), await peer()]);
  const measured = pairs.slice(1);
  return { moss: median(measured.map(([own]) => own)), peer: median(measured.map(([, other]) => other)) };
}
