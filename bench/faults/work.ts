import { createHash } from 'node:crypto';
import { PAYLOAD_BYTES, type Gate } from './gate.ts';
import type { Plan } from './plan.ts';
import type { Command, Rig } from './rig.ts';

export interface Setting {
  rig: Rig;
  plan: Plan;
  gate: Gate;
  /** As moss sees it. */
  workspace: string;
  /** Runs in the workspace. */
  moss: (args: string[], env?: Record<string, string>) => Command;
}

export type Answer = Awaited<Command['done']>;

/** A deploy, a check or a goal, ready to be run. */
export interface Work {
  start: () => Command;
  /** What a user does next, where `answer` held no verdict. */
  recover: (answer: Answer) => Command;
  /** Whether this fault is one that moss promises to ride out. */
  mustSurvive: boolean;
  /** Each way in which the host or the board is not as it should be after this answer. */
  inspect: (answer: Answer) => Promise<string[]>;
  /** Board processes that are meant to stay. */
  keeps?: RegExp;
  close?: () => Promise<unknown>;
}

const STRETCH_BYTES = 50_000;

/**
 * The same for one seed and name, different for any other, and it does not shrink, so that it has to travel. For a
 * delta or a resumed upload it is twice as long, and for a delta every other stretch is the same under any name.
 */
export function payloadOf({ seed, moment }: Plan, name: string): Buffer {
  const length = ((moment === 'delta' || moment === 'resume' ? 2 : 1) * PAYLOAD_BYTES) / STRETCH_BYTES;
  const stretches = Array.from({ length }, (_, index) =>
    createHash('shake256', { outputLength: STRETCH_BYTES })
      .update(`${seed} ${index} ${moment === 'delta' && index % 2 === 1 ? '' : name}`)
      .digest(),
  );
  return Buffer.concat(stretches);
}
