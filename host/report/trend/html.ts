// A trend as one page: a chart for each figure and board, with its runs under it.
import { scaleLinear } from 'd3-scale';
import { formatCommit, formatTime } from '../facts.ts';
import { pageHead, resultWord } from '../html.ts';
import { type Markup, markup } from '../markup.ts';
import { figureAt, headingOf, remarksOn, sizeOf, valuesOf } from './text.ts';
import type { Trend, TrendLine, TrendPoint } from './types.ts';

const [WIDTH, LEFT, RIGHT, TOP, BOTTOM, HEIGHT] = [900, 52, 14, 22, 180, 216];
const MOST_LABELS = 10;

const commitAt = ({ commit }: TrendPoint): string => (commit ? formatCommit(commit) : '');

/** Runs are evenly spaced: by the clock, a day's runs would hide each other beside a month's pause. */
function chart(line: TrendLine): Markup {
  const { points, steps } = line;
  const values = valuesOf(line);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const x = scaleLinear([-0.5, points.length - 0.5], [LEFT, WIDTH - RIGHT]);
  // It stands on zero, so that noise does not look like trouble.
  const y = scaleLinear([low, high + (high - low) * 0.08 || 1], [BOTTOM, TOP]).nice(4);
  const [across, up] = [(at: number) => x(at).toFixed(1), (value: number) => y(value).toFixed(1)];
  const grid = y
    .ticks(4)
    .map(
      (tick) =>
        markup`<path class="grid" d="M${LEFT} ${up(tick)}H${WIDTH - RIGHT}"/><text x="${LEFT - 6}" y="${up(tick)}" dy="4" text-anchor="end">${tick}</text>`,
    );
  const every = Math.ceil(points.length / MOST_LABELS);
  const labels = points.map(
    ({ commit, startedAt }, at) =>
      at % every === 0 &&
      markup`<text x="${across(at)}" y="${BOTTOM + 16}" text-anchor="middle">${formatTime(startedAt).slice(5, 16)}</text><text x="${across(at)}" y="${BOTTOM + 30}" text-anchor="middle">${commit?.sha.slice(0, 7)}${commit?.dirty && '+'}</text>`,
  );
  const edges = steps.map((step) => points.findIndex(({ runId }) => runId === step.runId) - 0.5);
  const marks = steps.map((step, index) => {
    const [before = -0.5, at = 0, after = points.length - 0.5] = [
      edges[index - 1],
      edges[index],
      edges[index + 1],
    ];
    const earlier = index === 0 && `M${across(before)} ${up(step.from)}H${across(at)}`;
    return markup`<path class="level" d="${earlier}M${across(at)} ${up(step.to)}H${across(after)}"/><g class="jump ${step.result ?? ''}"><path d="M${across(at)} ${TOP - 4}V${BOTTOM}"/><text x="${across(at)}" y="${TOP - 9}" text-anchor="${x(at) > WIDTH - 60 ? 'end' : 'middle'}">${sizeOf(step)}</text></g>`;
  });
  const path = points
    .flatMap(({ value }, at) => (value === null ? [] : `${across(at)} ${up(value)}`))
    .join('L');
  const dots = points.map((point, at) => {
    const title = [
      figureAt(point, line),
      point.verdict.toUpperCase(),
      formatTime(point.startedAt),
      commitAt(point),
    ];
    return markup`<circle class="run ${point.verdict}${point.value === null && ' none'}" cx="${across(at)}" cy="${up(point.value ?? low)}" r="3.5"><title>${title.filter(Boolean).join(', ')}</title></circle>`;
  });
  return markup`<div class="plots"><figure><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${headingOf(line)}">
${grid}${labels}${marks}${path !== '' && markup`<path class="line c0" d="M${path}"/>`}${dots}</svg></figure></div>`;
}

function section(line: TrendLine): Markup {
  const rows = line.points.toReversed().map((point) => {
    const step = line.steps.find(({ runId }) => runId === point.runId);
    return markup`<tr><td>${formatTime(point.startedAt)}</td><td><code>${point.runId}</code></td><td><code>${commitAt(point)}</code></td><td>${resultWord(point.verdict)}</td><td>${figureAt(point, line)}</td><td>${step && sizeOf(step)}</td></tr>\n`;
  });
  return markup`<section><h2>${headingOf(line)} <small>${line.unit}</small></h2>${chart(line)}
${remarksOn(line).map((remark) => markup`<p>${remark}</p>`)}
<details><summary>The runs</summary><table class="figures"><tr><th>Started</th><th>Run</th><th>Commit</th><th>Result</th><th>Figure</th><th>Step</th></tr>\n${rows}</table></details></section>\n`;
}

export function trendPage({ check, lines }: Trend): string {
  return markup`${pageHead(`Trend: ${check}`)}<h1>Trend: ${check}</h1>
<p class="note">A dot is a run, in the colour of its verdict; a hollow one gave no figure. Dashed lines are levels. + marks uncommitted changes. Times are UTC.</p>
${lines.map(section)}</body></html>\n`.source;
}
