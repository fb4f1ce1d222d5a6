// The main figures over time, so that a model can tell a steady shortfall from a stall or a slow decline.
import { FRAME } from '../../../shared/parsers/format.ts';
import type { MetricFigures } from '../../ledger/record.ts';
import type { StoredMeasurement } from '../evidence/evidence.ts';
import { labelOfFigures } from '../judge/figures.ts';
import { measuredInterval } from '../judge/judge.ts';
import { firstIndex, type Interval, sliceOf, sumOf, type Series } from '../judge/series/series.ts';
import type { Part } from './fit.ts';

const MOST_STEPS = 10;
const MOST_SERIES = 4;
const SHORTEST_STEP_MS = 1000;
/** Memory and heat explain a decline, so they are shown if they moved by this share. */
const [DRIFTING, DRIFT] = [['job_rss', 'temp'], 0.1];

const short = (value: number): string => String(Number(value.toPrecision(3)));

/** With the part of the frame under way, or a steady 10 fps would read as 11, 9, 10. */
function framesBy({ times }: Series, timeMs: number): number {
  const done = firstIndex(times, (time) => time > timeMs);
  const [before, last, next] = [times[done - 2], times[done - 1], times[done]];
  if (last === undefined) return 1;
  const periodMs = next === undefined ? last - (before ?? -Infinity) : next - last;
  return done + Math.min(1, (timeMs - last) / periodMs || 0);
}

function valueIn(series: Series, step: Interval): string {
  const { startMs, endMs } = step;
  if (series.metric === FRAME)
    return short((1000 * (framesBy(series, endMs) - framesBy(series, startMs))) / (endMs - startMs));
  const { values } = sliceOf(series, step);
  return values.length === 0 ? '-' : short(sumOf(values) / values.length);
}

export function traceOf(measurement: StoredMeasurement, figures: readonly MetricFigures[]): Part {
  const { rules, timeline } = measurement;
  const { startMs, endMs } = measuredInterval(rules, measurement) ?? { startMs: 0, endMs: 0 };
  const count = Math.min(MOST_STEPS, Math.floor(Math.round(endMs - startMs) / SHORTEST_STEP_MS));
  if (count < 2) return { lines: [] };
  const stepMs = (endMs - startMs) / count;
  const steps = Array.from({ length: count }, (_, index) => ({
    startMs: startMs + index * stepMs,
    endMs: startMs + (index + 1) * stepMs,
  }));
  const isOfNote = ({ metric, source, min, max }: MetricFigures, index: number): boolean =>
    rules.criteria.some((criterion) => criterion.metric === metric) ||
    (source === 'board' ? DRIFTING.includes(metric) && (max ?? 0) > (1 + DRIFT) * (min ?? 0) : index < 2);
  const lines = figures
    .filter((row, index) => row.over !== 'summary' && isOfNote(row, index))
    .slice(0, MOST_SERIES)
    .flatMap((row) => {
      const all = timeline.of(row.source, row.over === 'windows' ? FRAME : row.metric);
      const series = all.find(({ name }) => name === (row.series ?? ''));
      return series ? `${labelOfFigures(row)}: ${steps.map((step) => valueIn(series, step)).join(' ')}` : [];
    });
  return { head: `Over time, as means of ${short(stepMs / 1000)} s each:`, lines };
}
