// From what a user or a model wrote to a check that can be run.
import { existsSync } from 'node:fs';
import { basename, extname, resolve } from 'node:path';
import { type Check, CheckError, checkKeys, type Path } from '../../../shared/check/check.ts';
import { describeWorkload, probesOf, processesOf } from '../../../shared/check/commands.ts';
import { LONGEST_MS } from '../../../shared/check/schema.ts';
import { formatDuration } from '../../../shared/duration.ts';
import { MossError } from '../../../shared/error.ts';
import { watchForbidden } from '../../../shared/parsers/forbidden.ts';
import { createParser, type ParserSpec } from '../../../shared/parsers/parser.ts';
import type { Source } from '../../../shared/sample.ts';
import type { Timeline } from '../judge/series/series.ts';
import { durationOf, type Rules, validateRules } from './criteria.ts';
import { parseCriterion } from './criterion.ts';
import { requireDistinctNames, requireOneWorkload, validateResults, validateAttach } from './parts.ts';
import { unitsOf } from './units.ts';
import type { Deploy } from '../../../shared/check/deployed.ts';

/** Which metrics `after` supplies is known only from a finished measurement's `timeline`. */
export function rulesOf(check: Check, timeline?: Timeline): Rules {
  const { expect, parser, warmupMs, durationMs, windowMs, maxGapMs } = check;
  const units = unitsOf(check);
  const criteria = expect.map((text) => parseCriterion(text, units));
  const probes = probesOf(check);
  const parts = [
    ...(check.processes ?? []).map(({ name, parser: own }) => ({
      source: 'workload' as const,
      name,
      parser: own ?? parser,
      isOwn: own !== undefined,
    })),
    ...probes
      .filter(({ name }) => name !== '')
      .map(({ name, parser: own }) => ({ source: 'probe' as const, name, parser: own, isOwn: true })),
  ];
  const printed = (...sources: Source[]): string[] =>
    sources.flatMap((source) => timeline?.metrics(source) ?? []);
  return {
    criteria,
    parser,
    probe: probes.find(({ name }) => name === '')?.parser,
    warmupMs,
    durationMs,
    windowMs,
    maxGapMs,
    ...(parts.length > 0 && { parts }),
    ...(Object.keys(units).length > 0 && { units }),
    ...(check.ready && { hasReady: true }),
    ...(check.same?.by && { frameId: check.same.by.toLowerCase() }),
    ...(check.after && { after: { printed: printed('after'), timed: printed('workload', 'probe') } }),
    ...(check.results && { results: Object.keys(check.results.metrics).map((name) => name.toLowerCase()) }),
  };
}

/** Adds the place in the check to any error that `read` throws. */
function at<T>(path: Path, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof MossError ? new CheckError(path, error.message, error.next) : error;
  }
}

function validateParser({ name, frame, metrics }: ParserSpec, path: Path): void {
  for (const [key, part] of Object.entries({ parser: { name }, frame: { frame }, metrics: { metrics } })) {
    at([...path, key], () => createParser(part));
  }
}

/** What `hostBuild` makes need not be there yet. */
function resolveDeploy(deploy: Deploy, { dir, hostBuild }: Check): Deploy {
  const paths = [deploy].flat().map((written) => resolve(dir, written));
  const missing = hostBuild === undefined ? paths.find((path) => !existsSync(path)) : undefined;
  if (missing !== undefined) {
    const next = `Name a folder or file that exists, relative to ${dir}.`;
    throw new CheckError(['deploy'], `There is nothing to deploy at ${missing}.`, next);
  }
  const names = paths.map((path) => basename(path));
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice !== undefined) {
    const next = 'Each goes under its last name. Rename one, or deploy a folder that holds both.';
    throw new CheckError(['deploy'], `Two paths would both be deployed as "${twice}".`, next);
  }
  return Array.isArray(deploy) ? paths : resolve(dir, deploy);
}

function validateTimes(check: Check, rules: Rules): void {
  const neededMs = (durationOf(rules) ?? 0) + (check.warmupMs ?? 0);
  if (neededMs > LONGEST_MS) {
    throw new CheckError(['expect'], 'A check can measure for 7 days at most.', 'Shorten it.');
  }
  if (check.timeoutMs !== undefined && check.timeoutMs <= neededMs) {
    throw new CheckError(
      ['timeout'],
      `The time-out of ${formatDuration(check.timeoutMs)} would end the workload before the ${formatDuration(neededMs)} that it must run.`,
      'Lengthen the time-out, or remove it: a timed check stops the workload by itself.',
    );
  }
}

/**
 * `value` has the keys of a check file, and its paths start from `baseDir`. Throws a MossError that names
 * what is wrong with it.
 */
export function parseCheck(value: unknown, baseDir: string, file?: string): Check {
  const { name, ...keys } = checkKeys.read(value);
  requireOneWorkload(keys);
  const fallback = file === undefined ? describeWorkload(keys) : basename(file, extname(file));
  const check: Check = { name: name ?? fallback, file, dir: resolve(baseDir), ...keys };
  return validated(check, baseDir);
}

/** Makes its paths absolute and its criteria plain, and throws if its keys do not go together. */
export function validated(check: Check, baseDir: string): Check {
  check.deploy &&= resolveDeploy(check.deploy, { ...check, dir: baseDir });
  validateParser(check.parser, []);
  for (const [index, { parser }] of probesOf(check).entries())
    validateParser(parser, Array.isArray(check.probe) ? ['probe', index] : ['probe']);
  for (const one of processesOf(check)) validateParser(one.parser, ['processes', one.name]);
  for (const [index, pattern] of (check.forbid ?? []).entries())
    at(['forbid', index], () => watchForbidden([pattern]));
  requireDistinctNames(check);
  validateResults(check);
  const units = at(['metrics'], () => unitsOf(check));
  check.expect = check.expect.map((text, index) =>
    at(['expect', index], () => parseCriterion(text, units).text),
  );
  const twice = check.passEnv?.find((name) => Object.hasOwn(check.env, name));
  if (twice)
    throw new CheckError(['passEnv'], `${twice} is in both "env" and "passEnv".`, 'Keep one of them.');
  const rules = rulesOf(check);
  at(['expect'], () => validateRules(rules));
  validateTimes(check, rules);
  validateAttach(check, durationOf(rules) !== undefined);
  return check;
}
