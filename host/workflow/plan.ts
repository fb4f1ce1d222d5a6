// A plan file, and all that can be known to be wrong with it before a model is asked.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import type { Check } from '../../shared/check/check.ts';
import { MossError, refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { loadCheck } from '../check/definition/file.ts';
import { readJsonFile, readTextFile } from '../config/json-file.ts';
import { onlyDevice, selectDevices } from '../device/registry/select.ts';
import { validateGoal, type Goal } from '../goal/goal.ts';
import { findCycle } from './order.ts';
import { LineCounter, parseDocument } from 'yaml';

/** JSON.parse keeps the last of two equal keys, which would silently drop an acceptance. */
function repeatedKeyIn(json: string): { key: string; line: number } | undefined {
  const lineCounter = new LineCounter();
  const { errors } = parseDocument(json, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const offset = errors.find(({ code }) => code === 'DUPLICATE_KEY')?.pos[0];
  if (offset === undefined) return undefined;
  return { key: /"([^"]*)"/.exec(json.slice(offset))?.[1] ?? '', line: lineCounter.linePos(offset).line };
}

const PLAN_FORMAT = 1;
const MOST_STEPS = 200;
const DEFAULT_CONCURRENCY = 4;

const text = z.string().trim().min(1, 'It is empty.');
const stepId = text
  .normalize()
  .regex(/^[\p{L}\p{N}_.:-]{1,64}$/u, 'Use up to 64 letters, digits and _ . : -');

const planSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(PLAN_FORMAT).optional(),
  name: text.optional(),
  concurrency: z.int().min(1).max(16).default(DEFAULT_CONCURRENCY),
  protect: z.array(text).default([]),
  unprotect: z.array(text).default([]),
  steps: z
    .array(
      z.strictObject({
        id: stepId,
        task: text,
        dependsOn: z.array(stepId).default([]),
        accept: z.string().optional(),
        check: text.optional(),
        device: text.optional(),
      }),
    )
    .min(1, 'A plan needs a step.')
    .max(MOST_STEPS, `A plan holds at most ${MOST_STEPS} steps.`),
});

type WrittenStep = z.infer<typeof planSchema>['steps'][number];

/** What the command line adds to a plan. `device` is for the steps that name none. */
export type PlanOptions = Pick<Goal, 'protect' | 'unprotect' | 'commandTimeoutMs' | 'review'> & {
  device?: string;
};

export interface Step {
  id: string;
  dependsOn: string[];
  goal: Goal;
}

/** Plain data, with absolute paths. */
export interface Plan {
  file: string;
  options: PlanOptions;
  name: string;
  concurrency: number;
  steps: Step[];
}

/** A plan is an input file, so whatever is wrong with it is bad usage. */
async function within<T>(place: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    return refuse(place + error.message, error.next);
  }
}

function validateOrder(steps: WrittenStep[]): void {
  const ids = steps.map(({ id }) => id);
  const twice = ids.find((id, index) => ids.indexOf(id) !== index);
  if (twice !== undefined) refuse(`Two steps are called "${twice}".`, 'Give each step an id of its own.');
  for (const { id, dependsOn } of steps) {
    const unknown = dependsOn.find((other) => !ids.includes(other));
    if (unknown !== undefined)
      refuse(`Step "${id}" depends on "${unknown}", which is no step.${didYouMean(unknown, ids)}`);
  }
  const cycle = findCycle(steps);
  if (cycle) refuse(`The steps wait for one another: ${cycle.join(' → ')}.`, 'Take one out of dependsOn.');
}

/** As for a goal: a step with no check gets the device that is named, or else the only one there is. */
async function devicesOf(device: string | undefined, check: Check | undefined): Promise<string[]> {
  if (check || device !== undefined) return selectDevices({ device }, { preferred: check?.device });
  return onlyDevice();
}

async function goalOf(step: WrittenStep, folder: string, { device, ...shared }: PlanOptions): Promise<Goal> {
  const check = step.check === undefined ? undefined : loadCheck(resolve(folder, step.check));
  const devices = await devicesOf(step.device ?? device, check);
  const goal = { ...shared, intent: step.task, accept: step.accept, check, devices };
  validateGoal(goal);
  return goal;
}

function readPlan(path: string): z.infer<typeof planSchema> {
  const written = readJsonFile(path, planSchema, { version: PLAN_FORMAT });
  if (!written) refuse(`${path} ${existsSync(path) ? 'is empty' : 'does not exist'}.`, 'Name a plan file.');
  const repeated = repeatedKeyIn(readTextFile(path) ?? '');
  if (repeated) refuse(`${path}:${repeated.line}: "${repeated.key}" is given twice.`, 'Keep one.');
  return written;
}

export async function loadPlan(path: string, options: PlanOptions = {}): Promise<Plan> {
  const written = await within('', () => readPlan(path));
  await within(`${path}: `, () => validateOrder(written.steps));
  const file = resolve(path);
  const shared = {
    ...options,
    protect: [...written.protect, ...(options.protect ?? [])],
    unprotect: [...written.unprotect, ...(options.unprotect ?? [])],
  };
  const steps: Step[] = [];
  for (const step of written.steps) {
    const goal = await within(`${path}: step "${step.id}": `, () => goalOf(step, dirname(file), shared));
    steps.push({ id: step.id, dependsOn: [...new Set(step.dependsOn)], goal });
  }
  return { file, options, name: written.name ?? path, concurrency: written.concurrency, steps };
}
