// The panel of a goal, a check or any other measurement, for as long as it runs.
import { cellsOf } from '../../view/criteria.ts';
import type { Measuring } from '../../ledger/events/check.ts';
import type { Phase } from '../../ledger/events/goal.ts';
import type { Progress } from '../../view/progress.ts';
import { bold, dim, tint } from '../../view/colour.ts';
import { fitting, flat, frame, spread } from './layout.ts';
import { measurementLines } from './measurement.ts';
import { markOf } from './verdict.ts';

const MOST_CRITERIA = 8;
const STEPS: [name: string, phases: Phase[]][] = [
  ['plan', ['planning']],
  ['execute', ['executing']],
  ['verify', ['verifying', 'diagnosing']],
  ['repair', ['repairing']],
];

const SEARCH_STEPS: typeof STEPS = [...STEPS.slice(0, -1), ['improve', ['improving']]];

function phaseLine({ phase, weighed }: Progress, width: number): string {
  const steps = (weighed ? SEARCH_STEPS : STEPS).map(([name, phases]) =>
    phase && phases.includes(phase) ? tint(['bold', 'cyan'], `● ${name}`) : dim(name),
  );
  return fitting(width, steps.join(dim('  ›  ')), steps.join(dim(' › ')), steps.join(' '));
}

/** While the work is judged anew, an earlier result is only what it was. */
function criteriaLines({ criteria, results, phase }: Progress, width: number): string[] {
  const lines = criteria.slice(0, MOST_CRITERIA).map((criterion) => {
    const rows = results.filter((row) => row.criterion === criterion);
    const worst = rows.find(({ result }) => result !== 'pass') ?? rows[0];
    const mark = worst && phase !== 'verifying' ? markOf(worst.result) : dim('○');
    const was = worst && worst.observed !== null ? dim(`was ${flat(cellsOf(worst).Observed)}`) : '';
    return spread(`${mark} ${flat(criterion)}`, width < 56 ? '' : was, width);
  });
  const more = criteria.length - MOST_CRITERIA;
  return more > 0 ? [...lines, dim(`  and ${more} more`)] : lines;
}

function attemptOf({ phase, attempts, repairs, maxRepairs, weighed }: Progress, width: number): string {
  if (phase === undefined) return '';
  if (weighed) return `${weighed.length} of ${maxRepairs + 1} attempts`;
  const attempt = `attempt ${attempts + Number(phase !== 'diagnosing' || attempts === 0)}`;
  return repairs > 0 && width >= 70 ? `${attempt} · repair ${repairs} of ${maxRepairs}` : attempt;
}

/** The richest form that fits `height`. Empty where there is nothing to watch. */
export function panelLines(progress: Progress, boards: Measuring[], width: number, height: number): string[] {
  const inner = width - 4;
  const phase = progress.phase === undefined ? [] : [phaseLine(progress, inner)];
  const isMeasuring = boards.some(({ stage }) => stage !== 'done');
  if (phase.length === 0 && !isMeasuring) return [];
  const criteria = criteriaLines(progress, inner);
  const form = (chartHeight: number, isAiry: boolean, shown: string[]): string[] =>
    [phase, measurementLines(boards, inner, chartHeight), shown]
      .filter((part) => part.length > 0)
      .flatMap((part, index) => (isAiry && index > 0 ? ['', ...part] : part));
  const lines =
    [form(3, true, criteria), form(2, true, criteria), form(2, false, criteria), form(2, false, [])].find(
      ({ length }) => length + 2 <= height,
    ) ?? form(1, false, []).slice(0, Math.max(1, height - 2));
  const title = `${tint('cyan', phase.length > 0 ? 'Goal' : 'Check')} ${bold(flat(progress.title))}`;
  return frame(title, attemptOf(progress, width), lines, width);
}
