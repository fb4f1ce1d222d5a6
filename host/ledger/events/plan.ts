// Several rounds that answer one question: repeats, a sweep, or a comparison of two builds.
import type { Better, ComparedFigure, RunRecord } from '../record.ts';
import type { Round } from './check.ts';

export interface Objective {
  /** Such as `fps[det].mean`. */
  metric: string;
  better: Better;
  /** Set where the check's own units were known. */
  unit?: string;
}

/** All that is needed to work a comparison out again from its rounds. */
export interface ComparisonTerms {
  name: string;
  devices: string[];
  figures: Objective[];
  thresholdPercent: number;
  /** After how many runs of the new build the figures are looked at. */
  looks: number[];
  /** In a shard: how many boards all shards have, among which the chance of a wrong answer is shared. */
  boards?: number;
  /** The baseline's figures, one for each of its runs, where it is not measured now. */
  stored?: { device: string; metric: string; values: number[] }[];
}

export interface Baseline extends Omit<ComparisonTerms, 'name' | 'devices'> {
  /** Such as `main (0123456789ab)`. */
  label: string;
  /** Set where it is built and measured now. `root` is the repository's top folder, and `set` names what `--set` gave. */
  revision?: { root: string; sha: string; set?: string[] };
  /** Set where it is a stored run, or its export. */
  runId?: string;
  /** Where the two sides differ by more than the change, or share files. */
  notes: string[];
}

/** Its kind is the `of` of its rounds' steps. */
export type Plan =
  | { kind: 'repeat'; repeat: number }
  | { kind: 'sweep'; repeat: number; variants: Record<string, string>[]; objective?: Objective }
  | ({ kind: 'baseline' } & Baseline);

/** A plan, and what all of its rounds share. */
export type Planned = Omit<Round, 'round' | 'step'> & { plan: Plan };

export type PlanEvent =
  | ({ type: 'check_planned' } & Planned)
  /** The figures and the profile are those of the round that the verdict rests on, which need not be the last. */
  | ({ type: 'plan_judged' } & Pick<RunRecord, 'variants' | 'figures' | 'profile'>)
  | { type: 'comparison_judged'; terms: ComparisonTerms; rows: ComparedFigure[] };
