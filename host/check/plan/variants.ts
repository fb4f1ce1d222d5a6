// The rounds of a repeat or a sweep, by variant. A repeat has one variant, which sets nothing.
import type { Step } from '../../ledger/events/check.ts';
import type { Objective, Plan } from '../../ledger/events/plan.ts';
import type { Variant } from '../../ledger/record.ts';
import type { Log } from '../compare/comparison.ts';
import { valueIn } from '../compare/objective.ts';
import { stepsOf } from '../compare/steps.ts';
import { worstVerdict } from '../judge/judge.ts';
import type { RoundResult } from '../round.ts';

export type Schedule = Exclude<Plan, { kind: 'baseline' }>;

export interface MeasuredVariant extends Variant {
  rounds: RoundResult[];
  /** One for each run that gave the figure: that of its worst board. */
  values: number[];
}

export const setsOf = (plan: Schedule): Variant['set'][] => (plan.kind === 'sweep' ? plan.variants : [{}]);

export const describeSet = (set: Variant['set']): string =>
  Object.entries(set)
    .map((pair) => pair.join('='))
    .join(' ');

/** Each pass goes through the variants the other way round, so that none always meets the warmest board. */
export function turnAt(plan: Schedule, index: number): { variant: number; number: number } {
  const count = setsOf(plan).length;
  const [pass, place] = [Math.floor(index / count), index % count];
  return { variant: pass % 2 === 0 ? place : count - 1 - place, number: pass + 1 };
}

export function stepAt(plan: Schedule, index: number): Step {
  const { variant, number } = turnAt(plan, index);
  const words = [
    describeSet(setsOf(plan)[variant] ?? {}),
    plan.repeat > 1 && `run ${number} of ${plan.repeat}`,
  ];
  return { of: plan.kind, index, label: words.filter(Boolean).join(', ') };
}

/** Higher is better. */
export const meritOf = (value: number, objective: Objective | undefined): number =>
  objective?.better === 'lower' ? -value : value;

function worstValue(dir: string, { boards }: RoundResult, objective: Objective): number[] {
  const values = boards.flatMap(({ evidence }) => valueIn(dir, evidence, objective) ?? []);
  if (values.length < boards.length) return [];
  return [objective.better === 'higher' ? Math.min(...values) : Math.max(...values)];
}

export function variantsIn({ dir, entries }: Log, plan: Schedule): MeasuredVariant[] {
  const objective = plan.kind === 'sweep' ? plan.objective : undefined;
  const all = stepsOf(entries, plan.kind);
  const variants = setsOf(plan).map((set, at): MeasuredVariant => {
    const rounds = all.filter((_, index) => turnAt(plan, index).variant === at);
    const owed = rounds.length < plan.repeat ? (['inconclusive'] as const) : [];
    const verdict = worstVerdict([...rounds.map((round) => round.verdict), ...owed]);
    const values = objective ? rounds.flatMap((round) => worstValue(dir, round, objective)) : [];
    const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
    const value = values.length > 0 && values.length === rounds.length ? Number(mean.toPrecision(6)) : null;
    return { set, verdict, value, best: false, rounds, values };
  });
  const [best] = variants
    .filter(({ verdict, value }) => verdict === 'pass' && value !== null)
    .toSorted((a, b) => meritOf(b.value ?? 0, objective) - meritOf(a.value ?? 0, objective));
  return variants.map((variant) => ({ ...variant, best: variant === best }));
}
