import * as z from 'zod';
import type { PlanOptions } from '../check/plan/options.ts';

const value = z.union([z.string(), z.number()]);

/** For those who give the options as data. A model is not offered `shard`. */
export const PLAN_OPTIONS = {
  set: z.record(z.string(), value).describe("Variables over the check's env"),
  repeat: z.int().describe('Measure this many times; every run must pass'),
  sweep: z.record(z.string(), z.array(value)).describe('Measure each combination, as in {"RES": [320, 640]}'),
  maximize: z.string().describe("METRIC[.STAT] that picks a sweep's best variant"),
  minimize: z.string(),
  baseline: z.string().describe('Compare with a git revision, a run id or a JSON export, beyond the noise'),
  threshold: z.number().describe('Percent by which a figure may be worse than the baseline (default 5)'),
} satisfies Record<Exclude<keyof PlanOptions, 'shard'>, z.ZodType>;
