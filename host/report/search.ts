// The attempts of a goal that looks for the best figure: a dot for each, and a line for the best so far.
import { scaleLinear } from 'd3-scale';
import { formatFigure } from '../check/definition/criterion-text.ts';
import { entriesOf, type Entry } from '../ledger/events.ts';
import { pointsOf, titleOf } from '../view/search.ts';
import { type Markup, markup } from './markup.ts';

const [WIDTH, LEFT, RIGHT, TOP, BOTTOM] = [900, 48, 30, 18, 150];

export function searchSection(entries: readonly Entry[]): Markup | false {
  const weighed = entriesOf(entries, 'attempt_weighed');
  const last = weighed.at(-1);
  if (!last) return false;
  const points = pointsOf(weighed).flatMap(({ value, ...point }) =>
    value === null ? [] : { ...point, value },
  );
  const values = points.map(({ value }) => value);
  const x = scaleLinear()
    .domain([0, last.attempt])
    .rangeRound([LEFT + RIGHT, WIDTH - RIGHT]);
  const y = scaleLinear()
    .domain([Math.min(0, ...values), Math.max(0, ...values) || 1])
    .rangeRound([BOTTOM, TOP])
    .nice(4);
  const stairs = points
    .filter(({ isKept }) => isKept)
    .map(({ attempt, value }, index) => `${index === 0 ? `M${x(attempt)} ` : `H${x(attempt)}V`}${y(value)}`);
  const grid = y
    .ticks(4)
    .map(
      (tick) =>
        markup`<path class="grid" d="M${LEFT} ${y(tick)}H${WIDTH}"/><text x="${LEFT - 6}" y="${y(tick) + 4}" text-anchor="end">${tick}</text>`,
    );
  const dots = points.map(
    ({
      attempt,
      value,
      isKept,
    }) => markup`<circle class="${isKept ? 'kept' : 'refused'}" cx="${x(attempt)}" cy="${y(value)}" r="4"/>
<text x="${x(attempt)}" y="${y(value) - 8}" text-anchor="middle">${formatFigure(value)}</text><text x="${x(attempt)}" y="${BOTTOM + 16}" text-anchor="middle">${attempt}</text>`,
  );
  const rows = weighed.map(
    ({ attempt, isKept, reason }) =>
      markup`<tr><td>${attempt}</td><td class="figure">${isKept ? 'kept' : 'put back'}</td><td>${reason}</td></tr>\n`,
  );
  return markup`<h2>Attempts</h2><div class="plots"><figure><figcaption><b>${titleOf(last)}</b><span class="key c0">the best so far</span></figcaption>
<svg viewBox="0 0 ${WIDTH} ${BOTTOM + 22}" role="img" aria-label="${last.objective.metric} by attempt">${grid}
${stairs.length > 0 && markup`<path class="line c0" d="${stairs.join('')}H${x(last.attempt)}"/>`}${dots}</svg></figure></div>
<p class="note">0 is the untouched build. A hollow dot was put back.</p>
<table><tr><th>Attempt</th><th>Result</th><th>Why</th></tr>\n${rows}</table>\n`;
}
