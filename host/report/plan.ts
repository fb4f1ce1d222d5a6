// A repeat, a sweep or a comparison on the HTML page: its table, and each run as a dot.
import { scaleLinear } from 'd3-scale';
import { criterionFor, rowFor } from '../check/compare/objective.ts';
import type { PlanResult } from '../check/plan/outcome.ts';
import { describeSet } from '../check/plan/variants.ts';
import type { RoundResult } from '../check/round.ts';
import type { Entry } from '../ledger/events.ts';
import type { Objective } from '../ledger/events/plan.ts';
import { oneLine } from '../view/line.ts';
import { planTable } from '../view/plan.ts';
import { type Markup, markup } from './markup.ts';

interface Strip {
  label: string;
  mean: number | null;
  values: number[];
  colour: string;
}

const WIDTH = 900;
const RIGHT = 30;
const ROW = 26;
const LONGEST_LABEL = 44;
const LETTER_WIDTH = 7;
const CLASSES: Record<string, string> = {
  PASS: 'pass',
  BETTER: 'pass',
  FAIL: 'fail',
  WORSE: 'fail',
  SAME: 'completed',
};

function stripPlot(objective: Objective, where: string, strips: Strip[]): Markup | false {
  const values = strips.flatMap((strip) => strip.values);
  if (values.length === 0) return false;
  const labels = strips.map(({ label }) => oneLine(label, LONGEST_LABEL));
  const left = 16 + LETTER_WIDTH * Math.max(...labels.map(({ length }) => length));
  const domain = [Math.min(0, ...values), Math.max(0, ...values) || 1];
  const x = scaleLinear(domain, [left, WIDTH - RIGHT]).nice();
  const at = (value: number): string => x(value).toFixed(1);
  const bottom = strips.length * ROW;
  const ticks = x
    .ticks(8)
    .map(
      (tick) =>
        markup`<line class="grid" x1="${at(tick)}" x2="${at(tick)}" y1="0" y2="${bottom}"/><text x="${at(tick)}" y="${bottom + 14}" text-anchor="middle">${tick}</text>`,
    );
  const rows = strips.map(({ mean, colour, values: runs }, index) => {
    const y = (index + 0.5) * ROW;
    const bar =
      mean !== null &&
      markup`<line x1="${at(0)}" x2="${at(mean)}" y1="${y}" y2="${y}" stroke="var(--${colour})" stroke-width="16" opacity="0.3"/>`;
    const dots = runs.map(
      (value) =>
        markup`<circle cx="${at(value)}" cy="${y}" r="3.5" fill="var(--${colour})" opacity="0.8"><title>${value}</title></circle>`,
    );
    return markup`<text x="${left - 8}" y="${y + 4}" text-anchor="end">${labels[index]}</text>${bar}${dots}\n`;
  });
  const { metric, better } = objective;
  const { unit } = criterionFor(objective);
  const caption = `${metric}${unit && ` in ${unit}`}${where}`;
  return markup`<div class="plots"><figure><figcaption><b>${caption}</b><small>${better} is better; each dot is a run</small></figcaption>
<svg viewBox="0 0 ${WIDTH} ${bottom + 20}" role="img" aria-label="${caption}">${ticks}${rows}</svg></figure></div>\n`;
}

function plotsOf({ plan, variants, comparison }: PlanResult): (Markup | false)[] {
  if (plan.kind === 'sweep' && plan.objective) {
    const strips = variants.map(({ set, value, values, verdict, best }) => {
      const colour = best ? 'pass' : { pass: 'c0', fail: 'fail', inconclusive: 'unknown' }[verdict];
      const mark = best ? ' (best)' : verdict === 'pass' ? '' : ` (${verdict})`;
      return { label: describeSet(set) + mark, mean: value, values, colour };
    });
    return [stripPlot(plan.objective, '', strips)];
  }
  if (plan.kind !== 'baseline' || !comparison) return [];
  return comparison.rows.map(({ device, metric, baseline, observed }) => {
    const valuesIn = (rounds: RoundResult[]): number[] =>
      rounds.flatMap(
        ({ criteria }) =>
          rowFor(
            criteria.filter((row) => row.device === device),
            { metric },
          )?.observed ?? [],
      );
    const kept = plan.stored?.find((one) => one.device === device && one.metric === metric);
    const objective = plan.figures.find((one) => one.metric === metric);
    const strips = [
      {
        label: 'baseline',
        mean: baseline,
        values: kept?.values ?? valuesIn(comparison.baseline),
        colour: 'c5',
      },
      { label: 'now', mean: observed, values: valuesIn(comparison.candidate), colour: 'c0' },
    ];
    return objective !== undefined && stripPlot(objective, ` on ${device}`, strips);
  });
}

export function planSection(result: PlanResult, entries: readonly Entry[]): Markup {
  const { title, header, rows } = planTable(result, entries);
  const cell = (text: string, column: number): Markup =>
    column === header.lastIndexOf('Result')
      ? markup`<td><span class="result ${CLASSES[text]}">${text}</span></td>`
      : markup`<td>${text}</td>`;
  return markup`<h2>${title}</h2><table><tr>${header.map((text) => markup`<th>${text}</th>`)}</tr>
${rows.map((row) => markup`<tr>${row.map(cell)}</tr>\n`)}</table>
${result.remarks.map((remark) => markup`<p class="note">${remark}</p>`)}${plotsOf(result)}`;
}
