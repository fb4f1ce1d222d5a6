// How a revision built and started its workload. A commit can slow a program by its flags alone, so these belong to
// the build. What is measured, and how, stays today's.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Check } from '../../../shared/check/check.ts';
import { MossError } from '../../../shared/error.ts';
import { loadCheck } from '../definition/file.ts';

const KEYS = ['hostBuild', 'source', 'build', 'overlay', 'before', 'env', 'run', 'processes'] as const;

export const changedRecipe = (a: Check, b: Check): string[] =>
  KEYS.filter((key) => !isDeepStrictEqual(a[key], b[key]));

/** `set` names the variables that the user gave for both builds. */
function recipeOf(then: Check, today: Check, set: string[]): Pick<Check, (typeof KEYS)[number]> {
  const { source, build, overlay, before, run } = then;
  const env = Object.fromEntries([
    ...Object.entries(then.env).filter(([name]) => !today.passEnv?.includes(name)),
    ...Object.entries(today.env).filter(([name]) => set.includes(name)),
  ]);
  const processes = then.processes?.map((one) => ({
    ...(today.processes?.find(({ name }) => name === one.name) ?? one),
    run: one.run,
  }));
  // Today's deploy may be of files that only a hostBuild makes.
  const hostBuild = then.hostBuild ?? today.hostBuild;
  return { hostBuild, source, build, overlay, before, env, run, processes };
}

/** `file` is where the revision would have the check's file. Without one, today's check is all that there is. */
export function withRecipeIn(
  file: string,
  today: Check,
  set: string[] = [],
): { check: Check; notes: string[] } {
  if (!existsSync(file)) return { check: today, notes: [] };
  let then: Check | undefined;
  try {
    then = loadCheck(file);
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
  }
  if (!then || then.attach) {
    const note = `The baseline's ${basename(file)} cannot be run, so both builds have today's commands and variables.`;
    return { check: today, notes: [note] };
  }
  const check = { ...today, ...recipeOf(then, today, set) };
  const changed = changedRecipe(check, today);
  const note = `The baseline runs with its own ${changed.map((key) => `"${key}"`).join(', ')}, from its ${basename(file)}.`;
  return changed.length > 0 ? { check, notes: [note] } : { check: today, notes: [] };
}
