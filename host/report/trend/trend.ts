// A check's figures from run to run: a line for each figure and board.
import { isDeepStrictEqual } from 'node:util';
import { refuse } from '../../../shared/error.ts';
import { FPS } from '../../../shared/parsers/format.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { boundedBy, criterionFor, parseObjective, rowFor, valueIn } from '../../check/compare/objective.ts';
import { tidy } from '../../check/definition/criterion.ts';
import { storedFigures } from '../../check/evidence/figures.ts';
import { FIGURE_STATS, labelOfFigures } from '../../check/judge/figures.ts';
import { worstVerdict } from '../../check/judge/judge.ts';
import { isNamed } from '../../check/judge/select.ts';
import { sumOf } from '../../check/judge/series/series.ts';
import { entriesOf, type EntryOf } from '../../ledger/events.ts';
import type { Objective } from '../../ledger/events/plan.ts';
import type { MetricFigures } from '../../ledger/record.ts';
import type { StoredRun } from '../../ledger/store.ts';
import { levelsOf } from './steps.ts';
import type { Trend, TrendLine, TrendPoint, TrendStep } from './types.ts';

interface Taken {
  run: StoredRun;
  round: EntryOf<'round_started'>;
  judged: EntryOf<'measurement_judged'>;
  figures: MetricFigures[];
}

/** A baseline is another build, and a sweep's variants are other settings. */
export function ownRounds({ entries }: StoredRun): EntryOf<'round_started'>[] {
  return entriesOf(entries, 'round_started').filter(({ step }) => !step?.isBaseline && step?.of !== 'sweep');
}

function takenIn(run: StoredRun): Taken[] {
  const rounds = ownRounds(run);
  return entriesOf(run.entries, 'measurement_judged').flatMap((judged) => {
    const round = rounds.find((one) => one.round === judged.round);
    return round ? { run, round, judged, figures: storedFigures(run.dir, judged) } : [];
  });
}

function rowsFor(figures: MetricFigures[], objective: Objective): MetricFigures[] {
  const { metric, series } = criterionFor(objective);
  const rows = figures.filter((row) => row.metric === metric && isNamed(row.series ?? '', series));
  // The source that criteria read comes first.
  return rows.filter(({ source }) => source === rows[0]?.source);
}

/** Of the worst series, where there are several and none is named. */
function valueOf({ run, judged, figures }: Taken, objective: Objective): number | null {
  const rows = rowsFor(figures, objective);
  if (rows.length === 0 || rows.some(({ partial }) => partial)) return null;
  const stat = FIGURE_STATS.find((known) => known === criterionFor(objective).stat);
  if (!stat || rowFor(judged.criteria, objective)) return valueIn(run.dir, judged, objective);
  const values = rows.flatMap((row) => row[stat] ?? []);
  if (values.length === 0) return null;
  return objective.better === 'higher' ? Math.min(...values) : Math.max(...values);
}

function pointOf(repeats: [Taken, ...Taken[]], objective: Objective): TrendPoint {
  const { runId, startedAt, commit, comparison } = repeats[0].run.record;
  const values = repeats.flatMap((taken) => valueOf(taken, objective) ?? []);
  // A run can meet every criterion, and still have failed against its baseline.
  const compared = comparison
    .filter(({ device }) => device === repeats[0].judged.device)
    .map(({ result }) => (result === 'worse' ? 'fail' : result === 'unsure' ? 'inconclusive' : 'pass'));
  const verdict = worstVerdict([...repeats.map(({ judged }) => judged.verdict), ...compared]);
  return {
    runId,
    startedAt,
    commit,
    verdict,
    value: values.length > 0 ? tidy(sumOf(values) / values.length) : null,
  };
}

/** A step must not be blamed on a commit where something else changed too. */
function settingOf({ run, round: { check, profile }, judged }: Taken): Record<string, unknown> {
  const { board } =
    entriesOf(run.entries, 'measurement_prepared').find(({ device }) => device === judged.device) ?? {};
  const { name: _name, file: _file, dir: _dir, expect: _expect, env, ...definition } = check;
  return {
    'deployed files': judged.digest,
    environment: Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1)),
    "check's settings": definition,
    profiling: profile === true,
    board: [board?.serial, board?.model, board?.cores],
    "board's system": [board?.os, board?.kernel],
  };
}

function differences(a: Taken, b: Taken): string[] {
  const [before, after] = [settingOf(a), settingOf(b)];
  return Object.keys(before).filter((key) => !isDeepStrictEqual(before[key], after[key]));
}

function lineOf(taken: Taken[], device: string, objective: Objective, isDirected: boolean): TrendLine {
  const runs = new Map<string, [Taken, ...Taken[]]>();
  for (const one of taken) runs.set(one.run.id, [one, ...(runs.get(one.run.id) ?? [])]);
  const all = [...runs.values()].map((repeats) => ({
    taken: repeats[0],
    point: pointOf(repeats, objective),
  }));
  const valued = all.filter(({ point }) => point.value !== null);
  const levels = levelsOf(valued.map(({ point }) => point.value ?? 0));
  const better = isDirected ? objective.better : null;
  const steps = levels.steps.flatMap(({ at, from, to }): TrendStep[] => {
    const [before, after] = [valued[at - 1]?.taken, valued[at]?.taken];
    if (!before || !after) return [];
    const change = from === 0 ? null : tidy((to - from) / Math.abs(from));
    const result = better && (to > from === (better === 'higher') ? 'better' : 'worse');
    const runIds = { runId: after.run.id, previousRunId: before.run.id };
    return [
      { ...runIds, from: tidy(from), to: tidy(to), change, result, differs: differences(before, after) },
    ];
  });
  const [row] = taken.flatMap(({ figures }) => rowsFor(figures, objective));
  const unit = criterionFor(objective).stat === 'count' ? '' : (row?.unit ?? '');
  const points = all.map(({ point }) => point);
  return { device, metric: objective.metric, unit, better, points, steps, isLatestOdd: levels.isLastOdd };
}

/** Which way is better is known for a rate, a time, and whatever the criteria bound. */
function chosen(
  text: string,
  bounded: Objective[],
  figures: MetricFigures[],
  name: string,
): [Objective, boolean] {
  const asked = parseObjective(text, 'lower');
  const { metric } = criterionFor(asked);
  const [row] = rowsFor(figures, asked);
  if (!row) {
    const labels = [
      ...new Set(figures.map((one) => (one.metric === metric ? labelOfFigures(one) : one.metric))),
    ];
    refuse(
      `No run of "${name}" measured ${text}.${didYouMean(text, labels)}`,
      `Name one of: ${labels.join(', ')}.`,
    );
  }
  const bound = bounded.find((one) => criterionFor(one).metric === metric)?.better;
  const better = bound ?? (metric === FPS ? 'higher' : row.unit === 'ms' ? 'lower' : undefined);
  return [{ ...asked, better: better ?? 'lower' }, better !== undefined];
}

/** `runs` are of one check, the oldest first. Without `metric`, the figures are those that its criteria bound now. */
export function trendOf(name: string, runs: StoredRun[], only: { metric?: string; device?: string }): Trend {
  const all = runs.flatMap(takenIn);
  const devices = [...new Set(all.map(({ judged }) => judged.device))];
  if (only.device !== undefined && devices.length > 0 && !devices.includes(only.device))
    refuse(`No run of "${name}" measured "${only.device}".`, `Name one of: ${devices.join(', ')}.`);
  const figures = all.flatMap((taken) => taken.figures);
  const [latest, first] = [all.at(-1), figures[0]];
  if (!latest || !first) refuse(`No run of "${name}" holds a figure.`, 'moss runs --kind check');
  const bounded = boundedBy(latest.round.check);
  const wanted =
    only.metric === undefined && bounded.length > 0
      ? bounded.map((objective): [Objective, boolean] => [objective, true])
      : [chosen(only.metric ?? first.metric, bounded, figures, name)];
  const lines = (only.device === undefined ? devices : [only.device]).flatMap((device) => {
    const taken = all.filter(({ judged }) => judged.device === device);
    return wanted.map(([objective, isDirected]) => lineOf(taken, device, objective, isDirected));
  });
  return { version: 1, check: name, lines };
}
