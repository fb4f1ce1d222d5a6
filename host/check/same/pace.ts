// How many frames a run claims, and when they came.
import { FPS, FRAME } from '../../../shared/parsers/format.ts';
import { durationOf, type Rules, supplyOf } from '../definition/criteria.ts';
import { limitsOf } from '../definition/criterion.ts';
import { selectSeries } from '../judge/select.ts';
import { joined, sliceOf, sumOf, type Timeline } from '../judge/series/series.ts';

export interface Pace {
  /** The frames that the rate stands for: counted, or worked out from the rates that were printed. */
  frames: number;
  /** When each came, where they were counted. */
  times: Float64Array;
  /** They are the workload's own frame lines, each of which is compared itself. */
  isOwn: boolean;
}

/** A start that is later by less than this may be chance. */
const LEAST_HEAD_START_MS = 1000;

/** How long a baseline may run, in intervals of the check. */
export const INTERVALS = { usual: 10, most: 100 };

/** How many frames the criteria ask for. */
export function neededFramesOf(rules: Rules): number {
  const seconds = (durationOf(rules) ?? 0) / 1000;
  const counts = rules.criteria
    .filter(({ metric, isBaseline }) => metric === FPS && !isBaseline)
    .map((criterion) => limitsOf(criterion).low * (criterion.stat === 'count' ? 1 : seconds));
  return Math.max(0, ...counts.filter(Number.isFinite));
}

/**
 * Whether a baseline that has not caught up may stop. Past its usual time it goes on only while too few frames could
 * be compared for a pass, and there is hope of enough. Otherwise a large gain would be refused for being large.
 */
export function hasRunEnough(
  intervals: number,
  frames: number,
  wanted: { timed: number; needed: number },
): boolean {
  if (intervals < INTERVALS.usual) return false;
  // The last line of a program that is stopped is not compared.
  const enough = Math.min(wanted.needed, wanted.timed / 2 + 2);
  return frames >= enough || (frames / intervals) * INTERVALS.most < 0.9 * enough;
}

export function paceOf(rules: Rules, timeline: Timeline, untilMs: number): Pace {
  const judged = rules.criteria.filter(({ metric }) => metric === FPS);
  const chosen = (judged.length > 0 ? judged : [{ metric: FPS, series: undefined }]).flatMap((subject) =>
    selectSeries(timeline, subject, supplyOf(rules, FPS, subject.series), Infinity),
  );
  const all = [...new Set(chosen)].map((series) => sliceOf(series, { startMs: -Infinity, endMs: untilMs }));
  const counts = all.map(({ metric, times, values }) =>
    metric === FRAME
      ? values
      : values.map(
          (rate, index) => (rate * ((times[index] ?? 0) - (times[index - 1] ?? times[0] ?? 0))) / 1000,
        ),
  );
  const times = joined(all.filter(({ metric }) => metric === FRAME).map((series) => series.times)).sort();
  const isOwn = all.every(({ source, metric }) => source === 'workload' && metric === FRAME);
  return { frames: Math.round(sumOf(counts.map(sumOf))), times, isOwn };
}

/**
 * Work that is done before the interval begins, and only printed in it, looks like speed. Gives how far behind the
 * baseline the new build was at the interval's start, if that accounts for nearly all that it gained afterwards.
 */
export function headStartOf(now: Pace, before: Pace, startMs: number): number | undefined {
  const first = now.times.findIndex((time) => time >= startMs);
  const last = Math.min(now.times.length, before.times.length) - 1;
  if (first === -1 || last <= first) return undefined;
  const lagAt = (index: number): number => (now.times[index] ?? 0) - (before.times[index] ?? 0);
  const gainMs = lagAt(first) - lagAt(last);
  const spanMs = (now.times[last] ?? 0) - startMs;
  const isFaster = gainMs > spanMs / 4;
  return isFaster && lagAt(first) > Math.max(LEAST_HEAD_START_MS, 0.75 * gainMs) ? lagAt(first) : undefined;
}
