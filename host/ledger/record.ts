import type { ExitCode } from '../../shared/error.ts';
import type { Usage } from '../../shared/message.ts';
import type { Source } from '../../shared/sample.ts';

export const RUN_KINDS = ['task', 'loop', 'workflow', 'check', 'chat', 'mcp', 'review', 'evolve'] as const;
export const RUN_STATUSES = [
  'running',
  'completed',
  'verify_failed',
  'unverified',
  'blocked',
  'incomplete',
  'interrupted',
] as const;

export type RunKind = (typeof RUN_KINDS)[number];
export type RunStatus = (typeof RUN_STATUSES)[number];
export type Verdict = 'pass' | 'fail' | 'inconclusive';

/** Who wrote the acceptance. `program`: a verdict provider was all that judged. */
export type Authority = 'user' | 'model' | 'program';

export interface CriterionResult {
  device: string;
  criterion: string;
  observed: number | null;
  unit: string;
  source: Source;
  result: Verdict;
  reason: string;
}

/** Something that kept an attempt from passing, or that a reader of its verdict should know. */
export interface Gate {
  gate: string;
  kind: string;
  reason: string;
}

export interface Outcome {
  status: Exclude<RunStatus, 'running'>;
  verdict: Verdict | null;
  exitCode: ExitCode;
  reason: string;
  /** The command to type next. */
  next?: string;
  authority?: Authority;
}

/** `incomplete`: it ended with no verdict, as when a budget ran out. `blocked`: a step that it needs did not pass. */
export type StepState = 'waiting' | 'running' | 'passed' | 'unverified' | 'failed' | 'incomplete' | 'blocked';

export interface StepRecord {
  id: string;
  dependsOn: string[];
  /** Its child run, which exists once the step has begun. */
  runId: string;
  state: StepState;
  reason: string;
}

/** What `--json` prints for a run: a fold over its log. */
export interface RunRecord {
  version: 1;
  runId: string;
  /** Set on a child run. */
  parentId: string | null;
  kind: RunKind;
  status: RunStatus;
  verdict: Verdict | null;
  authority: Authority | null;
  exitCode: ExitCode | null;
  startedAt: number;
  endedAt: number | null;
  /** Time spent running: pauses do not count. */
  durationMs: number;
  goal: string;
  model: string | null;
  acceptanceCommand: string | null;
  attempts: number;
  repairs: number;
  failures: number;
  turns: number;
  /** From the latest attempt. */
  criteria: CriterionResult[];
  gates: Gate[];
  /** Set on a workflow. */
  steps?: StepRecord[];
  /** The run's own, and its children's. */
  usage: Usage;
  reason: string;
  next: string | null;
}
