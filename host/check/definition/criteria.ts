// A check's criteria taken together: who supplies each metric, and what stretch of time they are judged over.
import { refuse } from '../../../shared/error.ts';
import { type Digest, FPS, type Format, FRAME, PER_FRAME } from '../../../shared/parsers/format.ts';
import { BOARD_METRICS, unitOf } from '../../../shared/parsers/metrics.ts';
import { createParser, formatOf, ownMetrics, type ParserSpec } from '../../../shared/parsers/parser.ts';
import type { Units } from '../../../shared/parsers/units.ts';
import type { Source } from '../../../shared/sample.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import type { Criterion } from './criterion.ts';

/** Raise it in a release whose judge can give stored samples another result than the last one did. */
export const RULES_VERSION = 2;

/** One of several processes or probes. */
export interface PartRules {
  source: 'workload' | 'probe';
  name: string;
  parser: ParserSpec;
  /** Whether the parser was chosen for this part, and not for the check as a whole. */
  isOwn: boolean;
}

/** All that the judge needs of a check. Plain data. */
export interface Rules {
  criteria: Criterion[];
  parser: ParserSpec;
  /** The probe's parser, where there is one probe without a name. */
  probe?: ParserSpec | undefined;
  parts?: PartRules[];
  hasReady?: boolean;
  /** The field that names a frame, which is no figure. */
  frameId?: string;
  /** The metrics that the after command printed, and those that the timed run did. */
  after?: { printed: string[]; timed: string[] };
  /** The metrics that come from the result file. */
  results?: string[];
  /** What the check says that its own metrics are printed in. */
  units?: Units;
  warmupMs?: number | undefined;
  durationMs?: number | undefined;
  windowMs?: number | undefined;
  maxGapMs?: number | undefined;
  /** Only for verifying a stored PASS: leaves out the objections that came after this RULES_VERSION. */
  version?: number | undefined;
}

/** Where a metric's samples come from, and how they arrive. */
export interface Supply extends Pick<Format, 'countsFrames' | 'periodMs' | 'maxGapMs' | 'rateCovers'> {
  source: Source;
  /** Set where a sample is not one frame's own figure. */
  digest?: Digest | undefined;
  /** Whether the user's own pattern or parser chose the lines to read. */
  isOwn?: boolean;
  /** Whether `maxGap:` was left to moss, which then goes by each series' own period. */
  isGapOpen?: boolean;
  /** Each process or probe that may supply it, by name: their formats differ. */
  parts?: Map<string, Supply>;
  /** Those of them whose format names the metric. Each must give it, or a silent one would go unnoticed. */
  owedBy?: string[];
  /** Whether the criterion's series is a whole process or probe. */
  isPart?: boolean;
}

/** What the agent needs to open and close the measured interval by itself. */
export interface IntervalPlan {
  /** The warm-up begins once each of these has given a measurement; with none, when the workload starts. */
  startsOn: PartRules['source'][];
  /** And each of these processes and probes. */
  awaitedParts: string[];
  warmupMs: number;
  /** Absent where the workload runs to its end. */
  durationMs: number | undefined;
}

const DEFAULT_WINDOW_MS = 1000;
const SENSOR_GAP_MS = 5000;

/** Its samples come once the workload has stopped, and tell of the whole run. */
export const isLate = (source: Source): boolean => source === 'after' || source === 'results';

export const isSameName = (a: string, b: string | undefined): boolean =>
  a.normalize('NFKC').toLowerCase() === b?.toLowerCase();

function namesMetric(spec: ParserSpec, metric: string): boolean {
  const { metrics } = formatOf(spec);
  return (metrics !== 'any' && metrics.includes(metric)) || ownMetrics(spec).includes(metric);
}

const canSupply = (spec: ParserSpec, metric: string): boolean =>
  formatOf(spec).metrics === 'any' || namesMetric(spec, metric);

function supplyOfLog(rules: Rules, source: Source, spec: ParserSpec, metric: string): Supply {
  const isPattern = ownMetrics(spec).includes(metric);
  const format = isPattern
    ? { ...PER_FRAME, countsFrames: spec.frame !== undefined, digests: undefined }
    : formatOf(spec);
  return {
    source,
    countsFrames: metric === FPS && format.countsFrames,
    periodMs: format.periodMs,
    maxGapMs: rules.maxGapMs ?? format.maxGapMs,
    ...(!isPattern && { rateCovers: formatOf(spec).rateCovers }),
    digest: format.digests?.[metric],
    isOwn: isPattern || spec.code !== undefined,
    isGapOpen: rules.maxGapMs === undefined && rules.version !== 1,
  };
}

function supplyOfParts(rules: Rules, parts: PartRules[], metric: string): Supply | undefined {
  const each = new Map(
    parts.map(({ name, source, parser }) => [name, supplyOfLog(rules, source, parser, metric)]),
  );
  const owing = parts.filter(({ parser, isOwn }) => isOwn && namesMetric(parser, metric));
  const typical = each.get((owing[0] ?? parts[0])?.name ?? '');
  const all = [...each.values()];
  return (
    typical && {
      ...typical,
      countsFrames: all.some(({ countsFrames }) => countsFrames),
      isOwn: all.every(({ isOwn }) => isOwn),
      parts: each,
      owedBy: owing.map(({ name }) => name),
    }
  );
}

/** A probe outranks the workload, unless the criterion names a process. */
function timedSupplyOf(rules: Rules, metric: string, series: string | undefined): Supply {
  const { parts = [], probe, parser } = rules;
  const named = supplyOfParts(
    rules,
    parts.filter(({ name }) => isSameName(name, series)),
    metric,
  );
  if (named) return { ...named, isPart: true };
  if (probe && canSupply(probe, metric)) return supplyOfLog(rules, 'probe', probe, metric);
  const able = (source: Source): Supply | undefined =>
    supplyOfParts(
      rules,
      parts.filter((part) => part.source === source && canSupply(part.parser, metric)),
      metric,
    );
  return able('probe') ?? able('workload') ?? supplyOfLog(rules, 'workload', parser, metric);
}

export function supplyOf(rules: Rules, metric: string, series?: string): Supply {
  if (BOARD_METRICS.has(metric)) {
    const maxGapMs = Math.max(SENSOR_GAP_MS, rules.maxGapMs ?? 0);
    return { source: 'board', countsFrames: false, periodMs: 0, maxGapMs, isPart: series !== undefined };
  }
  const late = { countsFrames: false, periodMs: 0, maxGapMs: Infinity };
  const { after, results, parts = [], probe = {}, parser } = rules;
  const timed = timedSupplyOf(rules, metric, series);
  if (timed.isPart) return timed;
  if (results?.includes(metric)) return { source: 'results', ...late };
  if (!after) return timed;
  // A scorer may run the program again. That must not replace a rate or a time that was measured.
  const specs = [parser, probe, ...parts.map((part) => part.parser)];
  const isOfTimedRun =
    metric === FPS || unitOf(metric) === 'ms' || specs.some((spec) => namesMetric(spec, metric));
  const wasTimed = after.timed.includes(metric) || (metric === FPS && after.timed.includes(FRAME));
  // Any other figure is the scorer's even if it prints none, or its silence would let the workload score itself.
  const isScore = !isOfTimedRun || (after.printed.includes(metric) && !wasTimed);
  return isScore ? { source: 'after', ...late } : timed;
}

/** The supply of one series, which is that of the process or probe that it belongs to. */
export function supplyOfSeries(supply: Supply, name: string): Supply {
  return supply.parts?.get(partOf(name)) ?? supply;
}

/** A process's series is `detector`, or `cam0@detector` where it has several. */
export const partOf = (series: string): string => series.slice(series.lastIndexOf('@') + 1);

/** The metrics that criteria take from one probe. */
export function metricsOfProbe(rules: Rules, name: string): string[] {
  return rules.criteria.flatMap(({ metric, series }) => {
    const { source, parts } = supplyOf(rules, metric, series);
    return source === 'probe' && (parts?.has(name) ?? true) ? metric : [];
  });
}

export function durationOf({ criteria, durationMs = 0 }: Rules): number | undefined {
  return Math.max(durationMs, ...criteria.map(({ forMs = 0 }) => forMs)) || undefined;
}

export function windowOf(rules: Rules): number {
  return Math.min(rules.windowMs || DEFAULT_WINDOW_MS, durationOf(rules) ?? Infinity);
}

/** A probe is there to be heard. A process is awaited only where a criterion depends on it. */
function awaitedFor({ source, parts = new Map<string, Supply>(), owedBy = [], isPart }: Supply): string[] {
  const names: string[] = isPart || (source === 'probe' && owedBy.length === 0) ? [...parts.keys()] : owedBy;
  return names.filter((name) => parts.get(name)?.periodMs !== 'end');
}

export function planInterval(rules: Rules): IntervalPlan {
  const supplies = rules.criteria
    .map(({ metric, series }) => supplyOf(rules, metric, series))
    // A summary comes last, and tells of the whole run.
    .filter(({ periodMs }) => periodMs !== 'end');
  const sources = supplies.flatMap(({ source }) =>
    source === 'workload' || source === 'probe' ? source : [],
  );
  return {
    startsOn: [...new Set(sources)],
    awaitedParts: [...new Set(supplies.flatMap(awaitedFor))],
    warmupMs: rules.warmupMs ?? 0,
    durationMs: durationOf(rules),
  };
}

function validateBoardSeries({ parts = [] }: Rules, { text, metric, series }: Criterion): void {
  const names = parts.filter(({ source }) => source === 'workload').map(({ name }) => name);
  if (series === undefined) return;
  if (names.length === 0 || !metric.startsWith('job_'))
    refuse(`"${text}" names a series, but the board has one ${metric}.`, `Remove [${series}].`);
  if (!names.some((name) => isSameName(name, series)))
    refuse(`"${text}" names no process.${didYouMean(series, names)}`, `Name one of ${names.join(', ')}.`);
}

/** Throws a MossError for rules that no workload could meet, before any time is spent on the board. */
export function validateRules(rules: Rules): void {
  createParser(rules.parser);
  if (rules.probe) createParser(rules.probe);
  for (const criterion of rules.criteria) {
    const { text, metric, series } = criterion;
    const { source, periodMs } = supplyOf(rules, metric, series);
    if (periodMs === 'end' && durationOf(rules) !== undefined) {
      refuse(
        `"${text}" reads a summary that is printed at the end, and lost when a timed check stops the program.`,
        "Remove `for` and `duration:`, and set the length with the program's own flags.",
      );
    }
    if (source === 'board') validateBoardSeries(rules, criterion);
  }
}
