// Two measurements side by side: each metric's change, and whatever makes the comparison unfair.
import { formatDuration } from '../../shared/duration.ts';
import { Exit, MossError, refuse } from '../../shared/error.ts';
import { FPS } from '../../shared/parsers/format.ts';
import { unitOf } from '../../shared/parsers/metrics.ts';
import { plural } from '../../shared/text.ts';
import { type Criterion, type Stat, tidy, unitOfStat } from '../check/definition/criterion.ts';
import { scopeOf } from '../check/judge/early.ts';
import { figureOf } from '../check/judge/figure.ts';
import { nameOf } from '../check/judge/finding.ts';
import { selectSeries } from '../check/judge/select.ts';
import { sumOf } from '../check/judge/series/series.ts';
import { metricsOf } from './panels.ts';
import type { Measured, Report } from './report.ts';

type Better = 'higher' | 'lower';

export interface Change {
  /** Such as `fps[det].mean`. */
  metric: string;
  unit: string;
  a: number | null;
  b: number | null;
  /** Null where either is missing, or where A is 0 and B is not. */
  changePercent: number | null;
  /** Null for a figure that is only shown, and never counts as a regression. */
  better: Better | null;
  regressed: boolean;
}

export interface BoardComparison {
  a: string;
  b: string;
  changes: Change[];
  /** Criteria that passed in A, and do not in B. */
  broken: string[];
  /** Where board or conditions differ. */
  notes: string[];
}

export interface Comparison {
  version: 1;
  a: string;
  b: string;
  thresholdPercent: number | null;
  /** Always false without a threshold. */
  regressed: boolean;
  boards: BoardComparison[];
  /** Boards that A measured, and B did not. */
  missing: string[];
}

/** A statistic of a metric, and which way is better where that is known. */
type Wanted = { metric: string; stat: Stat; better: Better | null };

function wantedBy({ metric, stat, operator }: Criterion): Wanted[] {
  if (operator === '==' || operator === '!=') return [];
  const better = operator.startsWith('>') ? 'higher' : 'lower';
  return [{ metric, stat: stat ?? (better === 'higher' ? 'min' : 'max'), better }];
}

/** A sensor or an extreme moves from run to run by chance, so it counts only where a criterion bounds it. */
function wantedFigures(pair: Measured[]): Wanted[] {
  const usual = pair.flatMap(metricsOf).flatMap((metric): Wanted[] => {
    const isTime = unitOf(metric) === 'ms';
    return [
      { metric, stat: 'mean', better: metric === FPS ? 'higher' : isTime ? 'lower' : null },
      { metric, stat: metric === FPS ? 'min' : isTime ? 'p99' : 'max', better: null },
    ];
  });
  const bounded = pair.flatMap(({ rules }) => rules.criteria.flatMap(wantedBy));
  const wanted = [
    ...new Map([...usual, ...bounded].map((one) => [`${one.metric}.${one.stat}`, one])).values(),
  ];
  const order = wanted.map(({ metric }) => metric);
  return wanted.toSorted((a, b) => order.indexOf(a.metric) - order.indexOf(b.metric));
}

/** The judge's own arithmetic, for each series. */
function figuresOf(
  { rules, timeline, judgement: { interval } }: Measured,
  { metric, stat }: Wanted,
): Map<string, number> {
  const figures = new Map<string, number>();
  if (!interval) return figures;
  const scope = scopeOf(rules, { text: '', metric, stat, operator: '>=', value: 0, unit: '' }, interval);
  // A measurement that was cut short may not hold one whole window.
  if (metric === FPS && scope.supply.countsFrames && interval.endMs - interval.startMs < scope.windowMs)
    return figures;
  for (const series of selectSeries(timeline, scope.criterion, scope.supply, interval.endMs)) {
    const figure = figureOf(series, scope);
    if ('value' in figure) figures.set(`${nameOf(scope, series)}.${stat}`, figure.value);
  }
  return figures;
}

function changeOf(
  metric: string,
  wanted: Wanted,
  [a, b]: (number | undefined)[],
  threshold: number | undefined,
): Change {
  const { better, stat } = wanted;
  const percent =
    a === undefined || b === undefined ? NaN : a === b ? 0 : tidy(((b - a) / Math.abs(a)) * 100);
  const isWorse = b === undefined || (better === 'higher' ? -percent : percent) > (threshold ?? 0);
  return {
    metric,
    unit: unitOfStat(unitOf(wanted.metric), stat),
    a: a ?? null,
    b: b ?? null,
    changePercent: Number.isFinite(percent) ? percent : null,
    better,
    regressed: threshold !== undefined && better !== null && isWorse,
  };
}

function conditionsOf({ conditions, device, judgement: { interval } }: Measured): Map<string, string> {
  const lengthMs = interval && interval.endMs - interval.startMs;
  // To two digits, since a workload that runs to its end never takes quite the same time.
  const length = lengthMs === undefined ? 'none' : formatDuration(Number(lengthMs.toPrecision(2)));
  return new Map([['Device', device], ...conditions, ['Measured interval', length]]);
}

/** A board's last measurement of the workspace's own build. `all` gives it with its repeats, one at a time. */
interface Side {
  last: Measured;
  all(): Iterable<Measured>;
}

function gather(
  side: Side,
  wanted: Wanted[],
): { runs: number; means: Map<string, number>; criteria: Measured['judgement']['criteria'] } {
  const values = new Map<string, number[]>();
  const criteria: Measured['judgement']['criteria'] = [];
  let runs = 0;
  for (const measured of side.all()) {
    runs++;
    criteria.push(...measured.judgement.criteria);
    for (const [name, value] of wanted.flatMap((one) => [...figuresOf(measured, one)]))
      values.set(name, [...(values.get(name) ?? []), value]);
  }
  const means = new Map([...values].map(([name, each]) => [name, sumOf(each) / each.length]));
  return { runs, means, criteria };
}

function compareBoards(sideA: Side, sideB: Side, threshold: number | undefined): BoardComparison {
  const [a, b] = [sideA.last, sideB.last];
  const figures = wantedFigures([a, b]);
  const [inA, inB] = [gather(sideA, figures), gather(sideB, figures)];
  const changes = figures.flatMap((wanted) => {
    const names = new Set([...figuresOf(a, wanted).keys(), ...figuresOf(b, wanted).keys()]);
    return [...names].map((name) =>
      changeOf(name, wanted, [inA.means.get(name), inB.means.get(name)], threshold),
    );
  });
  const hasPassed = (text: string): boolean => {
    const results = inA.criteria.filter(({ criterion }) => criterion === text);
    return results.length > 0 && results.every(({ result }) => result === 'pass');
  };
  const failures = new Map(
    inB.criteria
      .filter(({ criterion, result }) => result !== 'pass' && hasPassed(criterion))
      .map(({ criterion, reason }) => [criterion, reason]),
  );
  const broken = [...failures].map(([text, reason]) => `"${text}" passed in A, and does not in B. ${reason}`);
  const [before, after] = [conditionsOf(a), conditionsOf(b)];
  const notes = [...new Set([...before.keys(), ...after.keys()])]
    .filter((label) => before.get(label) !== after.get(label))
    .map(
      (label) => `${label} differs: ${before.get(label) ?? 'none'} in A, ${after.get(label) ?? 'none'} in B.`,
    );
  if (inA.runs + inB.runs > 2)
    notes.push(`The figures are means, of ${plural(inA.runs, 'run')} in A and ${inB.runs} in B.`);
  return { a: a.device, b: b.device, changes, broken, notes };
}

function* repeatsOf(report: Report, last: Measured): Generator<Measured> {
  const { of } = last.partOf ?? {};
  if (of !== 'repeat' && of !== 'baseline') return yield last;
  for (const one of report.measurements())
    if (one.device === last.device && one.partOf?.of === of && !one.partOf.isBaseline) yield one;
}

function latestByDevice(report: Report): Map<string, Side> {
  const { runId, variants } = report.record;
  if (variants.length > 0)
    refuse(`Run ${runId} is a sweep, and has no one figure to compare with.`, `moss runs show ${runId}`);
  const latest = new Map<string, Side>();
  for (const last of report.measurements())
    if (!last.partOf?.isBaseline) latest.set(last.device, { last, all: () => repeatsOf(report, last) });
  if (latest.size > 0) return latest;
  refuse(`Run ${report.record.runId} holds no measurement to compare.`, 'moss runs --kind check');
}

/** Each board's last measurement, or its repeats, in A against B. Two runs of one board each are always paired. */
export function compareReports(a: Report, b: Report, thresholdPercent?: number): Comparison {
  const [before, after] = [latestByDevice(a), latestByDevice(b)];
  const [only] = before.size === 1 && after.size === 1 ? after.values() : [];
  const boards: BoardComparison[] = [];
  const missing: string[] = [];
  for (const [device, measured] of before) {
    const other = only ?? after.get(device);
    if (other) boards.push(compareBoards(measured, other, thresholdPercent));
    else missing.push(device);
  }
  if (boards.length === 0) refuse('The two runs measured no board in common.', 'moss runs --kind check');
  const isHeld = ({ a: baseline, better }: Change): boolean => baseline !== null && better !== null;
  if (thresholdPercent !== undefined && !boards.some(({ changes }) => changes.some(isHeld))) {
    throw new MossError(Exit.unproven, `Run ${a.record.runId} has no figure to hold to a threshold.`, {
      next: `moss runs show ${a.record.runId}`,
    });
  }
  // B can fail by what no figure shows: its acceptance command, or a criterion or a board that A did not have.
  const hasFallen = a.record.verdict === 'pass' && b.record.verdict !== 'pass';
  if (hasFallen && missing.length === 0 && boards.every(({ broken }) => broken.length === 0)) {
    boards[0]?.broken.push(`A passed, and B did not. ${b.record.reason}`.trim());
  }
  const isWorse =
    missing.length > 0 ||
    boards.some(({ changes, broken }) => broken.length > 0 || changes.some(({ regressed }) => regressed));
  return {
    version: 1,
    a: a.record.runId,
    b: b.record.runId,
    thresholdPercent: thresholdPercent ?? null,
    regressed: thresholdPercent !== undefined && isWorse,
    boards,
    missing,
  };
}
