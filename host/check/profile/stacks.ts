// A board's profile as the host reads it: stacks with their time in one stretch, and paths as in the workspace.
import { existsSync } from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { deployRoots } from '../../../shared/check/deployed.ts';
import type { Profile__Output } from '../../../shared/generated/moss/board/v1/Profile.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';
import type { Check } from '../../../shared/check/check.ts';

export type Profile = Profile__Output;
export type Thread = Profile['threads'][number];

export interface Frame {
  function: string;
  file: string;
  line: number;
  /** Of the workload itself, and not of a library or the language. */
  isOwn: boolean;
}

export interface Stack {
  thread: Thread;
  /** The outermost first. */
  frames: Frame[];
  wallMs: number;
  cpuMs: number;
  wakes: number;
  /** The part of `wallMs` that lies in the worst window. */
  worstMs: number;
}

export interface Stretch {
  startMs: number;
  endMs: number;
}

const LIBRARY =
  /^$|^<(?!string>|stdin>)|^node:|^\/(usr|lib\w*|s?bin|opt\/ros|opt\/tros)\/|(^|\/)(node_modules|lib\/python[\d.]+|\w+-packages)\//;
/** Where colcon puts a copy of a workspace's own Python package. */
const COLCON_COPY = /(?:^|\/)install\/(?:[^/]+\/)?(?:local\/)?lib\/python[\d.]+\/\w+-packages\/(([^/]+)\/.*)/;

export function isOwnFile(file: string): boolean {
  return !LIBRARY.test(file) || (COLCON_COPY.test(file) && !file.startsWith('/opt/'));
}

/** One line that is safe to show, and to keep in a folded stack. */
export const cleaned = (text: string): string => maskSecrets(harmless(text)).replaceAll(/[\s;]+/g, ' ');

/** From a path on the board, relative to the job's folder where it lies there, to the user's own file. */
export function pathsOf(
  { deploy, dir }: Pick<Check, 'deploy' | 'dir'>,
  workspace: string,
): (file: string) => string {
  const roots = deployRoots(deploy ?? dir);
  return (file) => {
    const [, inPackage, name] = COLCON_COPY.exec(file) ?? [];
    const source = inPackage && name ? roots.map((root) => join(root, 'src', name, inPackage)) : [];
    const path = [...source, ...roots.map((root) => resolve(root, file))].find(existsSync);
    const way = file === '' || path === undefined ? '..' : relative(workspace, path);
    return way.startsWith('..') || isAbsolute(way) ? file : way.replaceAll(sep, '/');
  };
}

/** A process that multiprocessing forked still has its parent's stack under its own. */
function ownPart(frames: Frame[]): Frame[] {
  const start = frames.findLastIndex(
    (frame) => frame.function.endsWith('_bootstrap') && frame.file.endsWith('multiprocessing/process.py'),
  );
  return frames.slice(Math.max(0, start));
}

export function stacksIn(
  profile: Profile,
  { interval, worst }: { interval: Stretch; worst?: Stretch | undefined },
  pathOf: (file: string) => string,
): Stack[] {
  const { sliceMs } = profile;
  const paths = new Map(
    [...new Set(profile.frames.map(({ file }) => file))].map((file) => [file, pathOf(file)]),
  );
  const frames = profile.frames.map(({ function: name, file, line }) => ({
    function: cleaned(name),
    file: cleaned(paths.get(file) ?? file),
    line,
    isOwn: isOwnFile(file),
  }));
  const threads = profile.threads.map((one) => ({
    ...one,
    process: cleaned(one.process),
    name: cleaned(one.name),
  }));
  return profile.stacks.flatMap((stack) => {
    const within = (values: number[], { startMs, endMs }: Stretch): number =>
      stack.slices.reduce((total, slice, index) => {
        const overlapMs = Math.min(endMs, (slice + 1) * sliceMs) - Math.max(startMs, slice * sliceMs);
        return total + ((values[index] ?? 0) * Math.max(0, overlapMs)) / sliceMs;
      }, 0);
    const [thread, wallMs] = [threads[stack.thread], within(stack.wallMs, interval)];
    if (!thread || !(wallMs > 0) || stack.frames.length === 0) return [];
    return {
      thread,
      frames: ownPart(stack.frames.flatMap((index) => frames[index] ?? [])),
      wallMs,
      cpuMs: within(stack.cpuMs, interval),
      wakes: within(stack.wakes, interval),
      worstMs: worst ? within(stack.wallMs, worst) : 0,
    };
  });
}

/** The frame that a stack's time is charged to: the workload's own function that ran, or that called the library. */
export function chargedFrame({ frames }: Stack): Frame | undefined {
  return frames.findLast(({ isOwn }) => isOwn) ?? frames.at(-1);
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Item[][] {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

export function totalOf(
  stacks: Stack[],
  figure: 'wallMs' | 'cpuMs' | 'wakes' | 'worstMs' = 'wallMs',
): number {
  return stacks.reduce((total, stack) => total + stack[figure], 0);
}

/** The group that took the most time. */
export function largest(stacks: Stack[], keyOf: (stack: Stack) => unknown): Stack[] {
  return groupBy(stacks, keyOf).toSorted((a, b) => totalOf(b) - totalOf(a))[0] ?? [];
}
