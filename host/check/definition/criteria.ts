// A check's criteria taken together: who supplies each metric, and what stretch of time they are judged over.
import { refuse } from '../../../shared/error.ts';
import { type Digest, FPS, type Format, PER_FRAME } from '../../../shared/parsers/format.ts';
import { BOARD_METRICS } from '../../../shared/parsers/metrics.ts';
import { createParser, formatOf, ownMetrics, type ParserSpec } from '../../../shared/parsers/parser.ts';
import type { Source } from '../../../shared/sample.ts';
import type { Criterion } from './criterion.ts';

/** Raise it in a release whose judge can give stored samples another result than the last one did. */
export const RULES_VERSION = 2;

/** All that the judge needs of a check. Plain data. */
export interface Rules {
  criteria: Criterion[];
  parser: ParserSpec;
  /** The probe's parser, where there is a probe. */
  probe?: ParserSpec | undefined;
  warmupMs?: number | undefined;
  durationMs?: number | undefined;
  windowMs?: number | undefined;
  maxGapMs?: number | undefined;
  /** Only for verifying a stored PASS: leaves out the objections that came after this RULES_VERSION. */
  version?: number | undefined;
}

/** Where a metric's samples come from, and how they arrive. */
export interface Supply extends Pick<Format, 'countsFrames' | 'periodMs' | 'maxGapMs'> {
  source: Source;
  /** Set where a sample is not one frame's own figure. */
  digest?: Digest | undefined;
  /** Whether the user's own pattern or parser chose the lines to read. */
  isOwn?: boolean;
  /** Whether `maxGap:` was left to moss, which then goes by each series' own period. */
  isGapOpen?: boolean;
}

/** What the agent needs to open and close the measured interval by itself. */
export interface IntervalPlan {
  /** The warm-up begins once each of these has given a measurement; with none, when the workload starts. */
  startsOn: Source[];
  warmupMs: number;
  /** Absent where the workload runs to its end. */
  durationMs: number | undefined;
}

const DEFAULT_WINDOW_MS = 1000;
const SENSOR_GAP_MS = 5000;

function canSupply(spec: ParserSpec, metric: string): boolean {
  const { metrics } = formatOf(spec);
  return metrics === 'any' || metrics.includes(metric) || ownMetrics(spec).includes(metric);
}

export function supplyOf(rules: Rules, metric: string): Supply {
  if (BOARD_METRICS.has(metric)) {
    const maxGapMs = Math.max(SENSOR_GAP_MS, rules.maxGapMs ?? 0);
    return { source: 'board', countsFrames: false, periodMs: 0, maxGapMs };
  }
  const probe = rules.probe && canSupply(rules.probe, metric) ? rules.probe : undefined;
  const spec = probe ?? rules.parser;
  const isPattern = ownMetrics(spec).includes(metric);
  const format = isPattern
    ? { ...PER_FRAME, countsFrames: spec.frame !== undefined, digests: undefined }
    : formatOf(spec);
  return {
    source: probe ? 'probe' : 'workload',
    countsFrames: metric === FPS && format.countsFrames,
    periodMs: format.periodMs,
    maxGapMs: rules.maxGapMs ?? format.maxGapMs,
    digest: format.digests?.[metric],
    isOwn: isPattern || spec.code !== undefined,
    isGapOpen: rules.maxGapMs === undefined && rules.version !== 1,
  };
}

export function durationOf({ criteria, durationMs = 0 }: Rules): number | undefined {
  return Math.max(durationMs, ...criteria.map(({ forMs = 0 }) => forMs)) || undefined;
}

export function windowOf(rules: Rules): number {
  return Math.min(rules.windowMs || DEFAULT_WINDOW_MS, durationOf(rules) ?? Infinity);
}

export function planInterval(rules: Rules): IntervalPlan {
  const sources = rules.criteria
    .map(({ metric }) => supplyOf(rules, metric))
    // A summary comes last, and tells of the whole run.
    .filter(({ source, periodMs }) => source !== 'board' && periodMs !== 'end')
    .map(({ source }) => source);
  return { startsOn: [...new Set(sources)], warmupMs: rules.warmupMs ?? 0, durationMs: durationOf(rules) };
}

/** Throws a MossError for rules that no workload could meet, before any time is spent on the board. */
export function validateRules(rules: Rules): void {
  createParser(rules.parser);
  if (rules.probe) createParser(rules.probe);
  for (const { text, metric, series } of rules.criteria) {
    const { source, periodMs } = supplyOf(rules, metric);
    if (periodMs === 'end' && durationOf(rules) !== undefined) {
      refuse(
        `"${text}" reads a summary that is printed at the end, and lost when a timed check stops the program.`,
        "Remove `for` and `duration:`, and set the length with the program's own flags.",
      );
    }
    if (source === 'board' && series !== undefined) {
      refuse(`"${text}" names a series, but the board has one ${metric}.`, `Remove [${series}].`);
    }
  }
}
