// What in a check asks for a baseline, and what a baseline is.
import { randomInt } from 'node:crypto';
import type { Check } from '../../../shared/check/check.ts';
import { refuse } from '../../../shared/error.ts';
import { matcherFor } from '../../../shared/globs.ts';
import type { Build } from '../../device/deploy/build.ts';
import type { EntryOf } from '../../ledger/events.ts';
import type { SameResults } from '../../ledger/record.ts';
import { parseCriterion } from '../definition/criterion.ts';

export type Same = NonNullable<Check['same']>;

/** Measurements that a run has stored. */
interface Stored {
  runDir: string;
  measured: EntryOf<'measurement_judged'>[];
}

export type Baseline =
  /** A build, which runs after each timed run. `builds` holds its hashes, and `first` its results, from earlier. */
  | { check: Check; builds?: Map<string, Promise<Build>>; first?: Stored }
  | Stored
  /** There should be one, and this sentence says why there is none. */
  | { problem: string };

/** The subfolder of a measurement that holds its baseline's. */
export const BASELINE_FOLDER = 'baseline';

/** The subfolder that holds the baseline's first measurement, and below it that measurement done again. */
export const FIRST_FOLDER = 'first';

/** The variable from which a workload can make or choose its input. Stored results are then of no use to a cheat. */
export const SEED = 'MOSS_SEED';

/** This board's measurement, or the only board's. */
export function storedFor({ measured }: Stored, device: string): EntryOf<'measurement_judged'> | undefined {
  const isOneBoard = new Set(measured.map((entry) => entry.device)).size === 1;
  return measured.findLast((entry) => isOneBoard || entry.device === device);
}

/** A new one for each measurement, unless its results must match stored ones. */
export function seedFor(check: Check, device: string, baseline: Baseline | undefined): string | undefined {
  if (!usesBaseline(check)) return undefined;
  const stored = baseline && 'measured' in baseline ? storedFor(baseline, device)?.seed : undefined;
  return check.env[SEED] ?? stored ?? String(randomInt(1, 2 ** 31));
}

export const resultFiles = (globs: string[]): ((path: string) => boolean) =>
  matcherFor(
    globs.map((glob) => glob.replace(/^\.\//, '')),
    { dot: true },
  );

export const baselineCriterion = ({ expect }: Check): string | undefined =>
  expect.find((text) => parseCriterion(text).isBaseline);

export const usesBaseline = (check: Check): boolean =>
  check.same !== undefined || baselineCriterion(check) !== undefined;

/** What follows the reason for a pass: a space and a sentence, where the check has `same:`. */
export function noteOnResults(check: Check, measured: { same?: SameResults }[]): string {
  if (!check.same) return '';
  const all = measured.flatMap(({ same }) => same ?? []);
  if (all.length === 0) return ' Results were not compared: there is no baseline.';
  const sum = (key: keyof SameResults): number => all.reduce((total, same) => total + same[key], 0);
  return ` Results are the same as the baseline's (${sum('compared')} of ${sum('of')} compared).`;
}

/** For a check that is run with no baseline. */
export function refuseBaselineCriteria(check: Check): void {
  const text = baselineCriterion(check);
  if (text === undefined) return;
  refuse(`"${text}" needs a baseline, and there is none.`, 'Add --baseline REV, or use the check in a goal.');
}
