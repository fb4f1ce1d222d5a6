// A check with some of its keys given anew.
import { type Check, checkKeys } from '../../../shared/check/check.ts';
import { plainKey } from '../../../shared/check/schema.ts';
import { validated } from './check.ts';

/** Keys that say the same thing in different ways, so that a new one replaces them all. */
const WORKLOAD = ['run', 'processes', 'attach'];

/** A criterion less its `for 30s`. */
export const untimed = (criterion: string): string =>
  criterion.replace(/ for (?:(?! within)[^<>=\]])*(?= within|$)/i, '');

/** `given` has the keys of a check file. Each replaces the one of `base`, except that `env` and `metrics` add to it. */
export function layOver(base: Check, given: Record<string, unknown>, baseDir: string): Check {
  const names = new Set(Object.keys(given).map(plainKey));
  const hasWorkload = WORKLOAD.some((key) => names.has(key));
  const needed = { ...(!hasWorkload && { run: '-' }), ...(!names.has('expect') && { expect: '-' }) };
  const read = checkKeys.read({ ...needed, ...given });
  const isGiven = (key: string): boolean =>
    names.has(plainKey(key.replace(/Ms$/, ''))) || (hasWorkload && WORKLOAD.includes(key));
  const only = <T extends object>(keys: T, wanted: boolean): T =>
    Object.assign(
      {},
      ...Object.entries(keys).map(([key, value]) => isGiven(key) === wanted && { [key]: value }),
    );
  const parser = {
    name: (names.has('parser') ? read : base).parser.name,
    frame: read.parser.frame ?? base.parser.frame,
    metrics: read.parser.metrics ? { ...base.parser.metrics, ...read.parser.metrics } : base.parser.metrics,
    ...((base.parser.units ?? read.parser.units) && {
      units: { ...base.parser.units, ...read.parser.units },
    }),
  };
  // The longest `for` would otherwise outlast a shorter duration.
  const kept = names.has('duration') ? base.expect.map(untimed) : base.expect;
  return validated(
    {
      ...only(base, false),
      ...only(read, true),
      name: read.name ?? `${base.name}, changed`,
      file: undefined,
      env: { ...base.env, ...read.env },
      parser,
      expect: names.has('expect') ? read.expect : kept,
    },
    baseDir,
  );
}
