// A check as a job for the agent, and the job's end in the judge's terms.
import type { Check } from '../../../shared/check/check.ts';
import { describeWorkload, probesOf, processesOf, type Part } from '../../../shared/check/commands.ts';
import { formatDuration } from '../../../shared/duration.ts';
import { formatOf, ownMetrics } from '../../../shared/parsers/parser.ts';
import { unitOf } from '../../../shared/parsers/metrics.ts';
import type { ResultFigure } from '../../../shared/parsers/results.ts';
import type { JobEnd, JobSpec } from '../../device/jobs/jobs.ts';
import { rulesOf } from '../definition/check.ts';
import { metricsOfProbe, planInterval } from '../definition/criteria.ts';
import type { Ending } from '../judge/input.ts';
import { SEED } from '../same/terms.ts';

const STARTUP_MS = 30_000;
export const BUILD_TIMEOUT_MS = 30 * 60_000;
/** For a workload that runs to its end. A timed one is bounded by its start-up and its interval. */
const TIMEOUT_MS = 10 * 60_000;

const ON_THE_WIRE = { workload: 'WORKLOAD', probe: 'PROBE' } as const;

/** A unit that the check gives without a pattern holds wherever a program names that metric itself. */
function partOnTheWire({ run, name, parser }: Part, check: Check): Omit<Part, 'run'> & { command: string } {
  const shared = Object.entries(check.parser.units ?? {}).filter(
    ([metric]) => !ownMetrics(check.parser).includes(metric) && formatOf(parser).metrics === 'any',
  );
  return {
    name,
    command: run,
    parser: { ...parser, units: { ...Object.fromEntries(shared), ...parser.units }, frameId: check.same?.by },
  };
}

function figuresOnTheWire(check: Check): Partial<ResultFigure>[] {
  const { criteria, units } = rulesOf(check);
  return Object.entries(check.results?.metrics ?? {}).map(([name, { key, unit }]) => {
    const metric = name.toLowerCase();
    const bounded = criteria.find((one) => one.metric === metric && one.stat !== 'slope' && one.unit !== '');
    return {
      metric,
      key,
      unit: unit ?? units?.[metric],
      boundUnit: unitOf(metric, units) ? '' : bounded?.unit,
    };
  });
}

export function jobFor(check: Check, cwd: string, profile = false, seed?: string): JobSpec {
  const { env, source, build, overlay, capture, parser, graceMs, before, ready, after, forbid, results } =
    check;
  const { startsOn, awaitedParts, warmupMs, durationMs } = planInterval(rulesOf(check));
  return {
    command: describeWorkload(check),
    cwd,
    env: seed === undefined ? env : { ...env, [SEED]: seed },
    source,
    build,
    buildTimeoutMs: check.buildTimeoutMs ?? BUILD_TIMEOUT_MS,
    overlay,
    timeoutMs: check.timeoutMs ?? (durationMs === undefined ? warmupMs + TIMEOUT_MS : 0),
    graceMs,
    capture: [...capture, ...(check.same?.files ?? [])],
    measurement: {
      parser: { ...parser, frameId: check.same?.by },
      processes: processesOf(check).map((part) => partOnTheWire(part, check)),
      probes: probesOf(check).map((part) => ({
        ...partOnTheWire(part, check),
        judged: part.ambient ? [] : metricsOfProbe(rulesOf(check), part.name),
      })),
      attach: check.attach,
      sealed: check.sealed,
      before,
      ready,
      after,
      forbid,
      results: results && { file: results.file, figures: figuresOnTheWire(check) },
      awaitedParts,
      awaits: startsOn.map((awaited) => ON_THE_WIRE[awaited]),
      startupMs: check.startupMs ?? STARTUP_MS,
      warmupMs,
      durationMs,
      profile,
    },
  };
}

/** By then the board has concluded the job, whatever the build and the workload do. */
export function longestMsOf(check: Check): number {
  const { startsOn, warmupMs, durationMs } = planInterval(rulesOf(check));
  const tasks = [check.build, check.before, check.after].filter(Boolean);
  const buildMs = tasks.length * (check.buildTimeoutMs ?? BUILD_TIMEOUT_MS);
  if (durationMs === undefined) return buildMs + (check.timeoutMs ?? warmupMs + TIMEOUT_MS);
  const waits = [check.ready, startsOn.length > 0].filter(Boolean);
  const startupMs = waits.length * (check.startupMs ?? STARTUP_MS);
  return buildMs + Math.min(startupMs + warmupMs + durationMs, check.timeoutMs ?? Infinity);
}

export function buildFailureOf(check: Check, { kind, exitCode, failedLine }: JobEnd): string | undefined {
  if (kind === 'BUILD_FAILED')
    return `The build failed with status ${exitCode ?? 'unknown'}. ${failedLine}`.trim();
  if (kind !== 'BUILD_TIMED_OUT') return undefined;
  return `The build had not ended after ${formatDuration(check.buildTimeoutMs ?? BUILD_TIMEOUT_MS)} (buildTimeout:).`;
}

/** An end that is not listed, such as a reboot or a full disk, proves nothing about the workload. */
export function endingOf(
  { kind, exitCode, signal, reason, failedLine, process }: JobEnd,
  atMs: number,
): Ending {
  switch (kind) {
    case 'EXITED':
      return {
        kind: 'exited',
        atMs,
        code: exitCode === undefined || exitCode < 0 ? null : exitCode,
        signal: signal || undefined,
        ...(failedLine && { failedLine }),
        ...(process && { process }),
      };
    case 'COMPLETED':
      return { kind: 'completed', atMs };
    case 'STOPPED':
      return { kind: 'stopped', atMs };
    case 'TIMED_OUT':
      return { kind: 'timeout', atMs };
    case 'NO_SAMPLES':
      return { kind: 'no-sample', atMs };
    default:
      return { kind: 'lost', atMs, reason: reason || 'The agent did not say how the job ended.' };
  }
}
