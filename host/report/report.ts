import type { JudgeInput } from '../check/judge/input.ts';
import type { Judgement } from '../check/judge/judge.ts';
import type { PlanResult } from '../check/plan/outcome.ts';
import type { Entry } from '../ledger/events.ts';
import type { ProfileSummary, Step } from '../ledger/events/check.ts';
import type { MetricFigures, RunRecord } from '../ledger/record.ts';
import type { Fact } from './facts.ts';

export interface LogLine {
  timeMs: number;
  text: string;
}

export interface Capture {
  name: string;
  size: number;
  read(): Buffer;
}

/** One board, measured once. */
export interface Measured extends JudgeInput {
  /** Counts this board's measurements in the run, from 1. */
  number: number;
  /** Its place in a repeat, a sweep or a comparison, such as `RES=320, run 2 of 3`. */
  step?: string;
  /** What that step is of, and whether it measured another build than the workspace's. */
  partOf?: Pick<Step, 'of' | 'isBaseline'>;
  judgement: Judgement;
  figures: MetricFigures[];
  /** What must be equal for two measurements to compare fairly. */
  conditions: Fact[];
  /** The rest that is worth knowing: the build, the agent's cost. */
  details: Fact[];
  logTail: LogLine[];
  captures: Capture[];
  /** Set if it was profiled. */
  profile?: ProfileSummary & { readFolded(): string };
}

/** A run, ready for any format. */
export interface Report {
  record: RunRecord;
  entries: readonly Entry[];
  /** Set for a repeat, a sweep or a comparison that has its verdict. */
  planned?: PlanResult;
  /** Oldest first. Each is read from disk when its turn comes, since one may hold hours of samples. */
  measurements(): Iterable<Measured>;
}

export function labelOf({ device, number, step }: Measured): string {
  if (step !== undefined) return `${device}, ${step}`;
  return number === 1 ? device : `${device}, measurement ${number}`;
}
