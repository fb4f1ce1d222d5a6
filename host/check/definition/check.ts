// From what a user or a model wrote to a check that can be run.
import { existsSync } from 'node:fs';
import { basename, extname, resolve } from 'node:path';
import { formatDuration } from '../../../shared/duration.ts';
import { MossError } from '../../../shared/error.ts';
import { createParser, type ParserSpec } from '../../../shared/parsers/parser.ts';
import type { Check } from '../../ledger/events/check.ts';
import { CheckError, LONGEST_MS, type Path, readFields, type Written } from './schema.ts';
import { durationOf, type Rules, validateRules } from './criteria.ts';
import { parseCriterion } from './criterion.ts';

export type { Check };

export function rulesOf(check: Check): Rules {
  const { expect, parser, probe, warmupMs, durationMs, windowMs, maxGapMs } = check;
  const criteria = expect.map((text) => parseCriterion(text));
  return { criteria, parser, probe: probe?.parser, warmupMs, durationMs, windowMs, maxGapMs };
}

/** Gives a complaint its place in the check. */
function at<T>(path: Path, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof MossError ? new CheckError(path, error.message, error.next) : error;
  }
}

function parserOf(written: Pick<Written, 'parser' | 'frame' | 'metrics'>, path: Path): ParserSpec {
  const { parser = 'moss', frame, metrics } = written;
  const name = parser.toLowerCase();
  for (const [key, part] of Object.entries({ parser: { name }, frame: { frame }, metrics: { metrics } })) {
    at([...path, key], () => createParser(part));
  }
  return { name, frame, metrics };
}

function deployPath(written: string, dir: string): string {
  const path = resolve(dir, written);
  if (existsSync(path)) return path;
  throw new CheckError(
    ['deploy'],
    `There is nothing to deploy at ${path}.`,
    `Name a folder or file that exists, relative to ${dir}.`,
  );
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
  const written = readFields(value);
  const { device, source = [], build, overlay = [], env = {}, run, probe, capture = [] } = written;
  const check: Check = {
    name: written.name ?? (file === undefined ? run : basename(file, extname(file))),
    file,
    dir: resolve(baseDir),
    device,
    deploy: written.deploy === undefined ? undefined : deployPath(written.deploy, baseDir),
    source,
    build,
    overlay,
    env,
    passEnv: written.passEnv,
    run,
    parser: parserOf(written, []),
    probe: probe && { run: probe.run, parser: parserOf(probe, ['probe']) },
    expect: written.expect.map((text, index) => at(['expect', index], () => parseCriterion(text).text)),
    capture,
    warmupMs: written.warmup,
    durationMs: written.duration,
    windowMs: written.window,
    maxGapMs: written.maxGap,
    startupMs: written.startup,
    timeoutMs: written.timeout,
    buildTimeoutMs: written.buildTimeout,
    graceMs: written.grace,
  };
  const twice = check.passEnv?.find((name) => Object.hasOwn(env, name));
  if (twice)
    throw new CheckError(['passEnv'], `${twice} is in both "env" and "passEnv".`, 'Keep one of them.');
  const rules = rulesOf(check);
  at(['expect'], () => validateRules(rules));
  validateTimes(check, rules);
  return check;
}
