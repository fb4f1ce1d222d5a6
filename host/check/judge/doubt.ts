// Output that moss saw but could not use. It can prevent a PASS, but it never changes a FAIL.
import { formatDuration } from '../../../shared/duration.ts';
import { FPS, FRAME, Mark, type Remark, unpackRemark } from '../../../shared/parsers/format.ts';
import { possibleRange, unitOf } from '../../../shared/parsers/metrics.ts';
import { LONGEST_LINE } from '../../../shared/parsers/parser.ts';
import { harmless } from '../../../shared/text.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import { shortfallOf } from '../definition/criterion.ts';
import { percentile, type CriterionScope, SENSOR_HOLDS_MS } from './figure.ts';
import { isNamed } from './select.ts';
import { type Series, sliceOf, type Timeline } from './series/series.ts';

type Marked = Remark & { values: Float64Array };

const quoted = (text: string): string => (text === '' ? '' : `: "${harmless(text)}"`);

function marksOf(
  timeline: Timeline,
  { criterion, supply, interval, hasWarmup, isFirstRules }: CriterionScope,
  mark: string,
): Marked[] {
  // A bad value does not start the interval, so early ones lie before it. They still count unless there is a warm-up. A
  // program's first rates and start-up messages do not count, as it has measured nothing yet.
  const isFromStart =
    supply.periodMs === 'end' ||
    !(hasWarmup || isFirstRules || criterion.metric === FPS || mark === Mark.unread);
  const span = isFromStart ? { ...interval, startMs: 0 } : interval;
  return timeline
    .of(supply.source, mark)
    .map((series) => ({ ...unpackRemark(series.name), values: sliceOf(series, span).values }))
    .filter(
      ({ values, series }) =>
        values.length > 0 &&
        (series === '' || supply.parts?.has(series) || isNamed(series, criterion.series)),
    );
}

function describeImpossible(metric: string, value: number): string {
  const shown = `${metric} was printed as ${formatFigure(value, unitOf(metric))}, which cannot be, so it cannot be judged.`;
  if (unitOf(metric) !== 'ms') return shown;
  return `${shown} The stamps are wrong: ${value < 0 ? 'they come from a clock that is ahead' : 'one was never set, or comes from another clock'}.`;
}

/** Lines of an unknown kind matter only where, taken as samples, they would break the bound. */
function unreadDoubt(marks: Marked[], { criterion, supply }: CriterionScope): string | undefined {
  const { metric, stat, series } = criterion;
  if (supply.isOwn || stat === 'count' || stat === 'stddev' || stat === 'slope') return undefined;
  const shortfall = shortfallOf(criterion);
  // Beside counted frames, a program's own rate may be that of one frame, so only what it usually says counts.
  const isEach = !supply.countsFrames && (stat === undefined || stat === 'min' || stat === 'max');
  for (const { text, values } of marks) {
    if (series !== undefined && !supply.isPart && !text.toLowerCase().includes(series.toLowerCase()))
      continue;
    const [low, high] = [percentile(values, 1e-9), percentile(values, 100)];
    const telling = isEach
      ? stat === 'min'
        ? [low]
        : stat === 'max'
          ? [high]
          : [low, high]
      : [percentile(values, 50)];
    const bad = telling.find((value) => value < 0 || shortfall(value) > 0);
    if (bad === undefined) continue;
    return (
      `Lines that the parser does not read give ${metric} as ${bad < 0 ? 'no usable number' : formatFigure(bad, unitOf(metric))}${quoted(text)}. ` +
      'Read them with a pattern under metrics:, or name the lines that count with one.'
    );
  }
  return undefined;
}

export function doubtOf(timeline: Timeline, scope: CriterionScope, chosen: Series[]): string | undefined {
  const { metric, stat } = scope.criterion;
  // When frames are counted, the `fps` that a program prints is ignored, unless it belongs to another stream.
  const isCounted = (name: string): boolean =>
    chosen.some((series) => series.metric === FRAME && (name === '' || series.name === name));
  const about = (mark: string): Marked[] =>
    marksOf(timeline, scope, mark).filter(
      (one) => (one.metric === FRAME ? FPS : one.metric.split('.')[0]) === metric,
    );
  const first = (mark: string): Marked | undefined =>
    about(mark).find((one) => one.metric === FRAME || !isCounted(one.series));
  if (about(Mark.rewound).length > 0) {
    return 'The count of frames went back: the program began again, or two share the log. Measure one, once.';
  }
  const averageMs = first(Mark.smoothed)?.values.at(-1);
  if (averageMs !== undefined) {
    return (
      `The rate is an average over ${formatDuration(averageMs)}, which would hide a stall. ` +
      'Give `ros2 topic hz` a --window of one or two seconds of messages, such as --window 30.'
    );
  }
  if (metric === FPS && stat !== 'mean' && first(Mark.partial)) {
    return 'Each rate covers less than half of its second, which would hide a stall. Give `ros2 topic hz` a --window of one or two seconds of messages.';
  }
  const impossible = first(Mark.impossible)?.values[0];
  if (impossible !== undefined) return describeImpossible(metric, impossible);
  const unreadable = first(Mark.unreadable);
  if (unreadable)
    return `Some values of ${metric} were not plain numbers, so they cannot be judged${quoted(unreadable.text)}.`;
  const wanted = isCounted('') ? FRAME : metric;
  const cut = marksOf(timeline, scope, Mark.cut).find((one) => !one.metric.split(' ').includes(wanted));
  if (cut)
    return `A line may hold ${metric} past the ${LONGEST_LINE} characters that are read${quoted(cut.text)}. Print it earlier in the line.`;
  return unreadDoubt(about(Mark.unread), scope);
}

/** A time that came without its unit keeps a bound only if it would in seconds too, or is too large to be in seconds. */
export function unitDoubt(
  timeline: Timeline,
  { criterion, supply, interval }: CriterionScope,
  chosen: Series[],
  observed: number,
): string | undefined {
  const { metric, unit } = criterion;
  if (!/^ms\b/.test(unit) || shortfallOf(criterion)(observed * 1000) <= 0) return undefined;
  const mark = timeline
    .of(supply.source, Mark.unitless)
    .find(({ name }) => unpackRemark(name).metric === metric);
  if (!mark) return undefined;
  const usual = chosen
    .map((series) => percentile(sliceOf(series, interval).values, 50))
    .find((value) => value < (mark.values[0] ?? -Infinity));
  if (usual === undefined) return undefined;
  return (
    `${metric} is printed as ${formatFigure(usual)}, and moss does not know the unit: in ms it keeps the bound, and in seconds it does not. ` +
    `Give ${metric} "unit: s" or "unit: ms" under metrics:.`
  );
}

/** A sensor that leaves its range is broken, so that neither its good readings nor its bad ones prove anything. */
export function brokenSensor(
  series: Series,
  { supply, interval, isFirstRules }: CriterionScope,
): string | undefined {
  if (supply.source !== 'board' || isFirstRules) return undefined;
  const [low, high] = possibleRange(series.metric);
  const { values } = sliceOf(series, { ...interval, startMs: interval.startMs - SENSOR_HOLDS_MS });
  const bad = values.find((value) => !(value >= low && value <= high));
  return bad === undefined
    ? undefined
    : `The sensor for ${series.metric} read ${formatFigure(bad, unitOf(series.metric))}, which is outside its range, so it cannot be judged.`;
}
