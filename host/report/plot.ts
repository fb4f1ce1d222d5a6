// Plots as plain SVG. With no script they show in a CI server's artifact viewer, in mail and in print.
import { scaleLinear, type ScaleLinear } from 'd3-scale';
import type { JudgeInput } from '../check/judge/input.ts';
import type { Judgement } from '../check/judge/judge.ts';
import { firstIndex, type Interval } from '../check/judge/series/series.ts';
import { type Markup, markup } from './markup.ts';
import { type Line, type Panel, panelsOf } from './panels.ts';

type Scale = ScaleLinear<number, number>;

/** The time axis that all panels share, and what is shaded on it. */
interface Axis {
  x: Scale;
  ticks: { ms: number; label: string }[];
  interval: Interval | undefined;
  worst: Interval[];
}

const WIDTH = 900;
const LEFT = 48;
const RIGHT = 14;
const TOP = 8;
const BOTTOM = 100;
const HEIGHT = BOTTOM + 20;
const COLOURS = 6;

const fixed = (position: number): number => Number(position.toFixed(1));

function axisOf(span: Interval, { interval, worst }: Judgement): Axis {
  const zeroMs = interval?.startMs ?? 0;
  const lengthMs = span.endMs - span.startMs;
  const [unitMs, unit] =
    lengthMs > 3 * 3_600_000 ? [3_600_000, 'h'] : lengthMs > 300_000 ? [60_000, 'm'] : [1000, 's'];
  const ticks = scaleLinear([(span.startMs - zeroMs) / unitMs, (span.endMs - zeroMs) / unitMs], [0, 1])
    .ticks(10)
    .map((tick) => ({ ms: zeroMs + tick * unitMs, label: `${tick}${unit}` }));
  return {
    x: scaleLinear([span.startMs, span.endMs], [LEFT, WIDTH - RIGHT]).clamp(true),
    ticks,
    interval,
    worst,
  };
}

/** Of the points that share a column of pixels, the lowest and the highest: one bad frame in hours still shows. */
function thinned({ times, values }: Line, x: Scale): number[] {
  const kept: number[] = [];
  for (let first = 0, next = 0; first < times.length; first = next) {
    const columnEndMs = x.invert(Math.floor(x(times[first] ?? 0)) + 1);
    let [low, high] = [first, first];
    for (next = first + 1; next < times.length && (times[next] ?? 0) < columnEndMs; next++) {
      if ((values[next] ?? 0) < (values[low] ?? 0)) low = next;
      if ((values[next] ?? 0) > (values[high] ?? 0)) high = next;
    }
    kept.push(...new Set([first, Math.min(low, high), Math.max(low, high), next - 1]));
  }
  return kept;
}

function pathOf(line: Line, x: Scale, y: Scale): string {
  return thinned(line, x)
    .map((index) => {
      const [ms = 0, beforeMs, value = 0] = [line.times[index], line.times[index - 1], line.values[index]];
      const point = `${fixed(x(ms))} ${fixed(y(value))}`;
      // `h0` with round caps draws a sample that has no neighbour as a dot.
      return beforeMs === undefined || ms - beforeMs > line.maxGapMs ? `M${point}h0` : `L${point}`;
    })
    .join('');
}

function extent(values: ArrayLike<number>): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (let index = 0; index < values.length; index++) {
    low = Math.min(low, values[index] ?? NaN);
    high = Math.max(high, values[index] ?? NaN);
  }
  return [low, high];
}

/** Heat has no meaningful zero. All else stands on it, so that noise does not look like trouble. */
function valueScale({ lines, bounds, unit }: Panel): Scale {
  const [low, high] = extent([
    ...lines.flatMap(({ values }) => extent(values)),
    ...bounds.map(({ value }) => value),
  ]);
  const floor = unit === '°C' ? low - 5 : Math.min(0, low);
  return scaleLinear([floor, high + (high - floor) * 0.08 || 1], [BOTTOM, TOP]).nice(4);
}

function band(name: string, { startMs, endMs }: Interval, x: Scale): Markup {
  const width = Math.max(2, fixed(x(endMs) - x(startMs)));
  return markup`<rect class="${name}" x="${fixed(x(startMs))}" y="${TOP}" width="${width}" height="${BOTTOM - TOP}"/>`;
}

/** The range of what is drawn. The table has the judge's own figures, which may lie between two points here. */
function legendOf({ label, times, values }: Line, index: number, { interval }: Axis): Markup {
  const inside = values.subarray(firstIndex(times, (time) => time >= (interval?.startMs ?? 0)));
  const ends = extent(inside).map((value) => Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 4)));
  const range = inside.length > 0 && [...new Set(ends)].join(' to ');
  return markup`<span class="key c${index % COLOURS}">${label} <small>${range}</small></span>`;
}

function plotPanel(panel: Panel, axis: Axis): Markup {
  const { x, ticks, interval, worst } = axis;
  const y = valueScale(panel);
  const across = (name: string, value: number): Markup =>
    markup`<path class="${name}" d="M${LEFT} ${fixed(y(value))}H${WIDTH - RIGHT}"/>`;
  const bounds = [...new Set(panel.bounds.map(({ label }) => label))];
  return markup`<figure>
<figcaption><b>${panel.title}${panel.unit && ` (${panel.unit})`}</b>${panel.lines.map((line, index) => legendOf(line, index, axis))}${bounds.map((label) => markup`<span class="key limit">${label}</span>`)}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${panel.title} over time">
${interval && interval.startMs > 0 && band('before', { startMs: 0, endMs: interval.startMs }, x)}
${worst.map((stretch) => band('worst', stretch, x))}
${y.ticks(3).map((tick) => markup`${across('grid', tick)}<text x="${LEFT - 6}" y="${fixed(y(tick) + 4)}" text-anchor="end">${tick}</text>`)}
${ticks.map(({ ms, label }) => markup`<path class="grid" d="M${fixed(x(ms))} ${TOP}V${BOTTOM}"/><text x="${fixed(x(ms))}" y="${HEIGHT - 5}" text-anchor="middle">${label}</text>`)}
${panel.bounds.map(({ value }) => across('bound', value))}
${panel.lines.map((line, index) => markup`<path class="line c${index % COLOURS}" d="${pathOf(line, x, y)}"/>`)}
</svg></figure>\n`;
}

/** From the workload's start to the interval's end. Time 0 is where the interval begins. */
export function plot(input: JudgeInput, judgement: Judgement): Markup {
  const span = { startMs: 0, endMs: judgement.interval?.endMs ?? input.ending.atMs };
  const panels = span.endMs > 0 ? panelsOf(input, judgement.interval ?? span) : [];
  if (panels.length === 0) return markup``;
  const axis = axisOf(span, judgement);
  const worst = judgement.worst.length > 0 && ' Red marks where a criterion did worst.';
  return markup`<div class="plots">${panels.map((panel) => plotPanel(panel, axis))}</div>
<p class="note">Grey is start-up and warm-up, which is not judged. Dashed lines are bounds.${worst}</p>`;
}
