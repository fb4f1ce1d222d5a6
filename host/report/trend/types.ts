// What `moss runs trend --json` prints.
import type { Better, Verdict } from '../../ledger/record.ts';
import type { Commit } from '../../workspace/commit.ts';

/** One run on one board. */
export interface TrendPoint {
  runId: string;
  startedAt: number;
  commit: Commit | null;
  verdict: Verdict;
  /** The mean of the run's repeats. Null where it ended early, or gave no such figure. */
  value: number | null;
}

export interface TrendStep {
  /** The first run at the new level, and the last at the old one. */
  runId: string;
  previousRunId: string;
  /** The mean of each level. */
  from: number;
  to: number;
  /** As a share of `from`; null where that is 0. */
  change: number | null;
  /** Null where it is not known which way is better. */
  result: 'better' | 'worse' | null;
  /** What is not the same in those two runs, such as `deployed files` or `environment`. */
  differs: string[];
}

export interface TrendLine {
  device: string;
  /** Such as `fps[det].mean`. */
  metric: string;
  unit: string;
  better: Better | null;
  /** Oldest first. */
  points: TrendPoint[];
  steps: TrendStep[];
  /** The latest figure is far from those before it, and only another run can show whether that is a step. */
  isLatestOdd: boolean;
}

export interface Trend {
  version: 1;
  check: string;
  lines: TrendLine[];
}
