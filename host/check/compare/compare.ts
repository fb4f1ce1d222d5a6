// Two builds of one check, measured in turn on the same boards, inside any open run.
import type { Check } from '../../../shared/check/check.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { ComparisonTerms, Objective } from '../../ledger/events/plan.ts';
import type { Run } from '../../ledger/run.ts';
import type { MeasureOptions } from '../measure/measure.ts';
import { type Comparison, comparisonOf } from './comparison.ts';
import { boundedBy } from './objective.ts';
import { DEFAULT_THRESHOLD_PERCENT, LOOKS } from './statistics.ts';
import { measureStep } from './steps.ts';

export interface Contest {
  /** Unique in the run. Comparing again under this name goes on from the log. */
  name: string;
  candidate: Check;
  /** The same check with other files (see `movedTo`), or the figures of a stored run. */
  baseline: Check | NonNullable<ComparisonTerms['stored']>;
  devices: string[];
  /** Default: those that the criteria bound. */
  figures?: Objective[];
  /** A smaller change counts as `same`. */
  thresholdPercent?: number;
  /** After how many runs of the candidate the figures are looked at. The last is the limit. */
  looks?: number[];
  boards?: ComparisonTerms['boards'];
}

/**
 * New, old, old, new, and so on: a board that warms up or slows down then costs both the same. It is counted from
 * the limit, so that the candidate is measured last.
 */
const isBaselineAt = (index: number, limit: number): boolean =>
  ((limit - Math.floor(index / 2)) % 2 === 1) === (index % 2 === 0);

/** Goes on until the answer is clear, or the limit is reached. The record's `comparison` then holds the rows. */
export async function compareBuilds(
  run: Run,
  contest: Contest,
  options: MeasureOptions,
): Promise<Comparison> {
  const { name, candidate, baseline, devices, figures = boundedBy(candidate) } = contest;
  const { thresholdPercent = DEFAULT_THRESHOLD_PERCENT, looks = LOOKS, boards: fleet } = contest;
  const [old, stored] = Array.isArray(baseline) ? [undefined, baseline] : [baseline, undefined];
  const terms: ComparisonTerms = { name, devices, figures, thresholdPercent, looks, boards: fleet, stored };
  const limit = Math.max(...looks);
  // A run that is stopped early would give a figure over another stretch of time.
  const controls = { ...options, failFast: false, canary: undefined, builds: options.builds ?? new Map() };
  let found = comparisonOf(run, terms);
  let index = found.open?.round.step?.index ?? found.candidate.length + found.baseline.length;
  for (let goesOn = !found.isOver || found.open !== undefined; goesOn; goesOn = !found.isOver, index++) {
    const isBaseline = old !== undefined && isBaselineAt(index, limit);
    const number = old ? Math.floor(index / 2) + 1 : index + 1;
    const step = {
      of: name,
      index,
      label: `${isBaseline ? 'baseline' : 'new build'}, run ${number}`,
      isBaseline,
    };
    const clean = options.clean && number === 1;
    const { boards } = await measureStep(run, isBaseline ? old : candidate, devices, {
      ...controls,
      clean,
      step,
    });
    found = comparisonOf(run, terms);
    // The builds do different work, and no further run can mend that.
    if (boards.some(({ same }) => same?.differing)) break;
  }
  const told = entriesOf(run.entries, 'comparison_judged').findLast((entry) => entry.terms.name === name);
  if (JSON.stringify(told?.rows) !== JSON.stringify(found.rows))
    run.append({ type: 'comparison_judged', terms, rows: found.rows });
  return found;
}
