// A figure that has a better direction, and its value in one measurement.
import { MossError, refuse } from '../../../shared/error.ts';
import type { Check } from '../../../shared/check/check.ts';
import type { Units } from '../../../shared/parsers/units.ts';
import type { EntryOf } from '../../ledger/events.ts';
import type { Objective } from '../../ledger/events/plan.ts';
import type { Better } from '../../ledger/record.ts';
import { rulesOf } from '../definition/check.ts';
import { isLate } from '../definition/criteria.ts';
import { type Criterion, parseCriterion } from '../definition/criterion.ts';
import { unitsOf } from '../definition/units.ts';
import { judgeMeasurement, readMeasurement } from '../evidence/evidence.ts';
import { judgeCriterion } from '../judge/criterion.ts';
import { scopeOf } from '../judge/early.ts';

function objectiveOf({ metric, series, stat, operator, unit }: Criterion): Objective | undefined {
  if (operator === '==' || operator === '!=') return undefined;
  const better = operator.startsWith('>') ? 'higher' : 'lower';
  const subject = series === undefined ? metric : `${metric}[${series}]`;
  return { metric: `${subject}.${stat ?? (better === 'higher' ? 'min' : 'max')}`, better, unit };
}

/** A criterion that takes this figure, of the worst series where there are several. */
export function criterionFor({ metric, better, unit }: Objective, units?: Units): Criterion {
  const criterion = parseCriterion(`${metric} ${better === 'higher' ? '>=' : '<='} 0`, units);
  return { ...criterion, unit: unit ?? criterion.unit };
}

/**
 * The figures that the criteria bound. One that is bounded from both sides has no better direction, and a sound
 * slope is so near 0 that a percentage of it means nothing.
 */
export function boundedBy(check: Check): Objective[] {
  const all = rulesOf(check).criteria.flatMap((one) =>
    one.stat === 'slope' ? [] : (objectiveOf(one) ?? []),
  );
  return [...new Map(all.map((one) => [one.metric, one])).values()].filter((one) =>
    all.every(({ metric, better }) => metric !== one.metric || better === one.better),
  );
}

/** Reads `METRIC[.STAT]`, as `--maximize` and `--minimize` take it. The statistic is the mean unless one is named. */
export function parseObjective(text: string, better: Better, check?: Check): Objective {
  const next = 'Write METRIC[.STAT], as in fps or latency.p99.';
  if (/[<>=!≥≤≠]/.test(text)) refuse(`"${text}" is a criterion, and a figure is needed.`, next);
  try {
    const criterion = criterionFor({ metric: text, better }, check && unitsOf(check));
    return objectiveOf({ ...criterion, stat: criterion.stat ?? 'mean' }) ?? { metric: text, better };
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    return refuse(
      error.message.replace(/^Cannot read the criterion ".*?"\./, `Cannot read "${text}".`),
      next,
    );
  }
}

/** The row of the criterion that bounds this figure, if one does. */
export function rowFor<Row extends { criterion: string }>(
  rows: readonly Row[],
  { metric }: { metric: string },
): Row | undefined {
  return rows.find(({ criterion }) => {
    try {
      return objectiveOf(parseCriterion(criterion))?.metric === metric;
    } catch (error) {
      // A stored run may come from another release, with criteria that this one cannot read.
      if (error instanceof MossError) return false;
      throw error;
    }
  });
}

/** A run that crashed or was stopped gave its figure over another stretch of time than a whole one. */
export function isPartial(
  figures: readonly { metric: string; partial: boolean }[] | undefined,
  objective: Objective,
): boolean {
  const own = figures?.filter(({ metric }) => metric === criterionFor(objective).metric) ?? [];
  return own.length > 0 && own.every(({ partial }) => partial);
}

/** Null where the measurement gave none. A figure that no criterion bounds is judged from the stored samples. */
export function valueIn(
  runDir: string,
  evidence: EntryOf<'measurement_judged'> | undefined,
  objective: Objective,
): number | null {
  if (!evidence) return null;
  const row = rowFor(evidence.criteria, objective);
  if (row) return row.observed;
  const measurement = readMeasurement(runDir, evidence);
  const { rules, timeline } = measurement;
  const { interval } = judgeMeasurement(measurement, timeline);
  // No figure meets this bound, so the judge names the worst series.
  const value = objective.better === 'higher' ? 1e12 : -1e12;
  const scope = scopeOf(rules, { ...criterionFor(objective), value }, interval ?? { startMs: 0, endMs: 0 });
  // A score needs no interval, and beside a silent workload none may have begun.
  return interval || isLate(scope.supply.source) ? judgeCriterion(timeline, scope).observed : null;
}
