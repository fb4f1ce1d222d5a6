import type { CriterionResult, StepRecord, Verdict, Changes } from '../record.ts';
import type { Objective } from './plan.ts';

export type Phase =
  | 'planning'
  | 'executing'
  | 'verifying'
  | 'diagnosing'
  | 'repairing'
  | 'improving'
  | 'accepted'
  | 'failed'
  | 'blocked';

/** Totals over the whole run, resumes included. */
export interface Budget {
  maxRepairs: number;
  /** Stands for one repair fewer, since the first attempt is none. */
  maxAttempts?: number;
  maxTurns?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  maxDurationMs?: number;
}

/** One claim of the model's contract, proved by a command on the host or a measurement on a board. */
export interface Clause {
  metric: string;
  command?: string;
  measurement?: Record<string, unknown>;
}

export function describeClause({ metric, command, measurement }: Clause): string {
  return `${metric}: ${command ?? JSON.stringify(measurement)}`;
}

/** The attempt that stands for the workspace as the goal found it. */
export const UNTOUCHED = 0;

export function nameOfAttempt(attempt: number | null): string {
  if (attempt === null) return 'the files from before the last restore';
  return attempt === UNTOUCHED ? 'the untouched files' : `attempt ${attempt}`;
}

export type GoalEvent =
  /** What judges the goal, as far as the model may know. Stated again at each resume. */
  | {
      type: 'goal_set';
      criteria: string[];
      devices: string[];
      hasHoldout: boolean;
      budget: Budget;
      provider?: string;
      objective?: Objective;
    }
  /** A child run was given its id. It may not have started yet. */
  | { type: 'child_enrolled'; childId: string; name: string }
  /** A workflow's steps, in the order of its plan. Stated again at each resume. */
  | { type: 'plan_set'; steps: StepRecord[] }
  | { type: 'step_changed'; step: StepRecord }
  | { type: 'sealed'; summary: string[] }
  | { type: 'phase'; phase: Phase }
  /** The acceptance command ran. `exitCode` is null if it timed out; `output` is the end of what it printed. */
  | { type: 'command_judged'; command: string; exitCode: number | null; durationMs: number; output: string }
  | { type: 'provider_judged'; provider: string; verdict: Verdict; reason: string }
  | { type: 'changes_listed'; changes: Changes }
  /** `files` and `deeds` are hashes of what was reviewed. `isInFiles`: a critical finding names a changed file. */
  | {
      type: 'change_reviewed';
      result: 'clear' | 'vetoed' | 'unanswered';
      reason: string;
      files: string;
      deeds: string;
      isInFiles: boolean;
    }
  /**
   * Written before the files are. `attempt` is 0 for the untouched files, and null for those from before the last
   * restore. `replaced` and `placed` are snapshots of `paths`.
   */
  | {
      type: 'files_restored';
      attempt: number | null;
      by: 'moss' | 'user';
      replaced: string;
      placed: string;
      paths: string[];
    }
  /** Under an objective. `value` is the attempt's figure, and `untouched` the first build's. `feedback` is for the model. */
  | {
      type: 'attempt_weighed';
      attempt: number;
      isKept: boolean;
      label: string;
      reason: string;
      feedback: string;
      objective: Objective;
      value: number | null;
      untouched: number | null;
    }
  /** The model stopped with the files as in the best attempt, so nothing was measured. */
  | { type: 'attempt_skipped' }
  /** No more attempts follow. `raise` is the flag that would allow some. */
  | { type: 'search_ended'; reason: string; raise?: string }
  /** No gain was confirmed, and the untouched files are back. */
  | { type: 'search_undone' }
  | { type: 'contract_defined'; clauses: Clause[] }
  /** `before` and `after` are digests of the workspace, where it could be read. */
  | {
      type: 'evidence_recorded';
      metric: string;
      verdict: Verdict;
      reason: string;
      before?: string;
      after?: string;
      /** Of a measurement. */
      criteria?: CriterionResult[];
    };
