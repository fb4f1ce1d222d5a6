// Several rounds that answer one question: repeats, a sweep, or a comparison of two builds.
import type { Better, ComparedFigure } from '../record.ts';

/** A round's place among those that belong together. */
export interface Step {
  /** Their name. */
  of: string;
  /** From 0. */
  index: number;
  /** Such as `RES=320, run 2`. */
  label: string;
  /** It measures the build that is compared against, in a folder of its own. Its verdict is not the run's. */
  isBaseline?: boolean;
}

export interface Objective {
  /** Such as `fps[det].mean`. */
  metric: string;
  better: Better;
}

/** All that is needed to work a comparison out again from its rounds. */
export interface ComparisonTerms {
  name: string;
  devices: string[];
  figures: Objective[];
  thresholdPercent: number;
  /** After how many runs of the new build the figures are looked at. */
  looks: number[];
  /** The baseline's figures, one for each of its runs, where it is not measured now. */
  stored?: { device: string; metric: string; values: number[] }[];
}

export type PlanEvent = { type: 'comparison_judged'; terms: ComparisonTerms; rows: ComparedFigure[] };
