// A trend in words, and for a terminal.
import { harmless, plural } from '../../../shared/text.ts';
import { formatFigure } from '../../check/definition/criterion-text.ts';
import { paint, type Style } from '../../view/colour.ts';
import { VERDICT_COLOURS } from '../../view/criteria.ts';
import { type Cell, formatTable } from '../../view/table.ts';
import { formatCommit, formatTime } from '../facts.ts';
import type { Trend, TrendLine, TrendPoint, TrendStep } from './types.ts';

const BAR_WIDTH = 20;
const SHOWN = 20;
const LEAST_RUNS = 4;

export const valuesOf = ({ points }: TrendLine): number[] => points.flatMap(({ value }) => value ?? []);

export const figureAt = ({ value }: TrendPoint, { unit }: TrendLine): string =>
  value === null ? '-' : formatFigure(value, unit);

export function sizeOf({ change, result, from, to }: TrendStep): string {
  const amount =
    change === null ? (to > from ? 'up' : 'down') : `${change > 0 ? '+' : ''}${(change * 100).toFixed(1)}%`;
  return result === null ? amount : `${amount}, ${result}`;
}

function describeStep(step: TrendStep, { points, unit }: TrendLine): string {
  const [before, after] = [step.previousRunId, step.runId].map(
    (id) => points.find(({ runId }) => runId === id)?.commit,
  );
  const commits =
    before && after && before.sha !== after.sha
      ? ` Commits: ${formatCommit(before)} to ${formatCommit(after)}.`
      : '';
  const differs =
    step.differs.length > 0
      ? `What differs there: ${step.differs.join(', ')}.`
      : 'The deployed files and the settings are the same there.';
  const levels = `from ${formatFigure(step.from, unit)} to ${formatFigure(step.to, unit)}`;
  return `Stepped ${levels} (${sizeOf(step)}) at run ${step.runId}.${commits} ${differs}`;
}

export function remarksOn(line: TrendLine): string[] {
  const count = valuesOf(line).length;
  const none =
    count < LEAST_RUNS
      ? `It takes ${LEAST_RUNS} runs with a figure to tell a step from noise.`
      : 'No step beyond the noise.';
  return [
    ...(line.steps.length > 0 ? line.steps.map((step) => describeStep(step, line)) : [none]),
    ...(line.isLatestOdd
      ? ['The latest figure is far from those before it. Another run will show whether that is a step.']
      : []),
  ];
}

export const headingOf = ({ metric, device, points }: TrendLine): string =>
  `${metric} on ${device}, ${plural(points.length, 'run')}`;

function formatLine(line: TrendLine): string {
  const { points, steps } = line;
  const highest = Math.max(...valuesOf(line).map(Math.abs));
  const isAtStep = ({ runId }: TrendPoint): boolean =>
    steps.some((step) => [step.runId, step.previousRunId].includes(runId));
  const shown = points.filter((point, index) => index >= points.length - SHOWN || isAtStep(point));
  const rows = shown.map((point): Cell[] => {
    const step = steps.find(({ runId }) => runId === point.runId);
    const style: Style = step?.result === 'worse' ? 'red' : step?.result === 'better' ? 'green' : 'yellow';
    return [
      formatTime(point.startedAt).slice(0, 16),
      { text: point.runId.slice(-6), style: 'dim' },
      point.commit ? `${point.commit.sha.slice(0, 7)}${point.commit.dirty ? '+' : ''}` : '-',
      { text: point.verdict.toUpperCase(), style: VERDICT_COLOURS[point.verdict] },
      figureAt(point, line),
      {
        text: '▇'.repeat(Math.round((BAR_WIDTH * Math.abs(point.value ?? 0)) / (highest || 1))),
        style: 'cyan',
      },
      step ? { text: `step: ${sizeOf(step)}`, style } : '',
    ];
  });
  const notes = [
    shown.length < points.length &&
      `${plural(points.length - shown.length, 'earlier run')} left out here; --html and --json have all.`,
    shown.some(({ commit }) => commit?.dirty) && '+ marks uncommitted changes.',
  ].filter(Boolean);
  return [
    paint('bold', harmless(headingOf(line))),
    formatTable(['Started (UTC)', 'Run', 'Commit', 'Result', 'Figure'], rows),
    ...(notes.length > 0 ? [paint('dim', notes.join(' '))] : []),
    ...remarksOn(line),
  ].join('\n');
}

export const formatTrend = ({ lines }: Trend): string => lines.map(formatLine).join('\n\n');
