// What a seed stands for. Seeds go round the faults and the moments, and all else is drawn from the seed.
import { createHash } from 'node:crypto';

export const FAULTS = [
  'link cut',
  'host killed',
  'host interrupted',
  'agent killed',
  'service killed',
] as const;
/** `verdict` is the instant at which the host has judged, and races its word to the board. */
const MOMENTS = ['upload', 'build', 'start', 'measure', 'verdict'] as const;

export const BOARDS = 3;

export interface Plan {
  seed: number;
  fault: (typeof FAULTS)[number];
  moment: (typeof MOMENTS)[number];
  /** The board whose moment it is. The first is the canary. */
  target: number;
  /** The new version misses its criterion on that board. */
  isSlow: boolean;
  /** Nobody resumes until the boards have settled by themselves. */
  isLeftAlone: boolean;
  outageMs: number;
}

export function planFor(seed: number): Plan {
  const draw = (name: string, count: number): number =>
    createHash('sha256').update(`${seed} ${name}`).digest().readUInt32BE() % count;
  return {
    seed,
    fault: FAULTS[seed % FAULTS.length] ?? 'link cut',
    moment: MOMENTS[Math.floor(seed / FAULTS.length) % MOMENTS.length] ?? 'upload',
    target: draw('target', BOARDS),
    isSlow: draw('slow', 3) === 0,
    isLeftAlone: draw('alone', 2) === 0,
    outageMs: draw('outage', 1500),
  };
}

export function titleOf({ fault, moment, target, isSlow }: Plan): string {
  return `${fault} at ${moment} on ${target === 0 ? 'the canary' : `b${target + 1}`}${isSlow ? ', which is slow' : ''}`;
}
