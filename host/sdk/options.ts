// The border between a program and moss. A misspelt or mistyped option must not quietly drop a limit or a judge.
import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import { refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';

export const callback = z.custom((value) => typeof value === 'function', 'expected a function');
export const label = z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N} ._:-]{0,63}$/u, 'expected a short name');
export const texts = z.array(z.string());
export const count = z.int().min(1);
export const amount = z.number().positive();
export const signal = z.instanceof(AbortSignal);
export const prompt = z.object({ line: callback, secret: callback, confirm: callback });
export const budget = z
  .strictObject({
    maxRepairs: z.int().min(0),
    maxAttempts: count,
    maxTurns: count,
    maxTokens: count,
    maxCostUsd: amount,
    maxDurationMs: amount,
  })
  .partial();

export const RUN_OPTIONS = { signal, onEvent: callback };
export const BOARD_OPTIONS = {
  device: z.string(),
  devices: z.union([z.string(), texts]),
  labels: texts,
  all: z.boolean(),
  canary: count,
  concurrency: count,
  prompt,
};

export function validate(subject: string, schema: z.ZodType, value: unknown): void {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (!issue) return;
  const place = [subject, issue.path.join('.')].filter(Boolean).join(': ');
  if (issue.code !== 'unrecognized_keys') refuse(`${place}: ${issue.message}.`);
  const [key = ''] = issue.keys;
  const known = schema instanceof z.ZodObject && issue.path.length === 0 ? Object.keys(schema.shape) : [];
  refuse(`${place} has no option "${key}".${didYouMean(key, known)}`);
}

/** Each is optional, and no other is allowed. */
export function validateOptions(subject: string, shape: z.ZodRawShape, options: unknown): void {
  validate(subject, z.strictObject(shape).partial(), options);
}

export function workspaceAt(path = process.cwd()): string {
  if (path.trim() === '' || !statSync(path, { throwIfNoEntry: false })?.isDirectory())
    refuse(`The workspace "${path}" is not a folder.`);
  return realpathSync(path);
}

/** A relative path starts from the workspace. Where that is the current folder, messages quote it as it was given. */
export function pathIn(workspace: string, path: string): string {
  const whole = resolve(workspace, path);
  return resolve(path) === whole ? path : whole;
}
