import type { ExitCode } from '../../shared/error.ts';
import type { Usage } from '../../shared/message.ts';
import type { Source } from '../../shared/sample.ts';
import type { Commit } from '../workspace/commit.ts';

export const RUN_KINDS = [
  'task',
  'loop',
  'workflow',
  'check',
  'chat',
  'mcp',
  'review',
  'evolve',
  'ship',
] as const;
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

/** One series of one metric on one board. A statistic is null where the program's summary does not give it. */
export interface MetricFigures {
  device: string;
  metric: string;
  /** The node, stream, process or thread, where the metric has several. */
  series: string | null;
  unit: string;
  min: number | null;
  mean: number;
  p50: number | null;
  p99: number | null;
  max: number | null;
  source: Source;
  /** Single samples, sliding windows of counted frames, reports that each stand for many frames, or a closing summary. */
  over: 'samples' | 'windows' | 'reports' | 'summary';
  /** Not taken over the whole interval: the measurement ended early, or the samples came before the interval. */
  partial: boolean;
}

/** A function of the workload, with its own time and that of the libraries that it calls. */
export interface ProfiledFunction {
  device: string;
  process: string;
  function: string;
  /** Relative to the workspace, where it lies there. */
  file: string;
  /** The line that took the most time, if the program has lines. */
  line: number | null;
  /** Of the wall time of the board's threads that are not idle, from 0 to 1. */
  share: number;
  /** The library function in which that line mostly was. */
  calls: string | null;
  /** How much of the function's time was spent on a CPU, from 0 to 1. The rest it waited. */
  onCpu: number | null;
}

export type Better = 'higher' | 'lower';

/** One figure on one board, against the baseline's. */
export interface ComparedFigure {
  device: string;
  /** Such as `fps.mean`. */
  metric: string;
  unit: string;
  /** Means over the runs: geometric ones, where every run gave more than 0. */
  baseline: number | null;
  observed: number | null;
  /** 0.19 is 19% above the baseline. Null where a figure is missing, or the baseline's is 0. */
  change: number | null;
  /** The change's confidence interval. Null where each side has one run. */
  low: number | null;
  high: number | null;
  result: 'better' | 'worse' | 'same' | 'unsure';
}

/** One combination of a sweep's values. */
export interface Variant {
  set: Record<string, string>;
  /** PASS only if every run passed on every board. */
  verdict: Verdict;
  /** The figure that picks the best: the mean over the runs, of the worst board. */
  value: number | null;
  best: boolean;
}

/** How the timed run's results stand to the baseline's, under `same:`. */
export interface SameResults {
  /** How many of its results the baseline gave too. */
  compared: number;
  of: number;
  /** Those that are different, skipped or too many. */
  differing: number;
}

/** What the model did, over the whole of a goal. */
export interface Changes {
  /** In the workspace, ignored files aside. */
  files: string[];
  /** The commands that it ran on boards, each once. A write or a deploy is a few words in brackets. */
  board: string[];
}

/** Something that kept an attempt from passing, or that a reader of its verdict should know. */
export type Gate = { reason: string } &
  /** A sealed file, the evidence or the run's log was changed. */
  (
    | { gate: 'acceptance' | 'ledger'; kind: 'tampered' }
    /** The build that was measured is no longer the one in the workspace. */
    | { gate: 'acceptance'; kind: 'stale' }
    /** The user sealed the files again at a resume. */
    | { gate: 'acceptance'; kind: 'resealed' }
    /** It passed, though the model changed no file. */
    | { gate: 'acceptance'; kind: 'unchanged' }
    /** It passed, though the same build failed earlier. */
    | { gate: 'acceptance'; kind: 'failed_before' }
    /** The acceptance runs a script that did not exist when the goal began. */
    | { gate: 'acceptance'; kind: 'unsealed' }
    /** A board hung, and was power-cycled. */
    | { gate: 'board'; kind: 'power_cycled' }
    /** The acceptance passed, and the holdout did not. */
    | { gate: 'holdout'; kind: 'failed' }
    /** Code from outside moss read the figures or gave the verdict. */
    | { gate: 'parser' | 'provider'; kind: 'supplied' }
    /** A process was still running on the board after its job was stopped. */
    | { gate: 'cleanup'; kind: 'survivor' }
    /** Something that the model started was running on a board, on purpose, while the work was judged. */
    | { gate: 'board'; kind: 'kept' }
    /** It passed after the model changed a board, and that change will not travel with a deploy. */
    | { gate: 'board'; kind: 'on_board' }
    /** The acceptance passed, and the reviewer found that it was met in a way that the intent did not allow. */
    | { gate: 'review'; kind: 'vetoed' }
    /** The acceptance passed, and the reviewer gave no usable answer. */
    | { gate: 'review'; kind: 'unreviewed' }
    /** The reviewer could not read some files, because they are not text. */
    | { gate: 'review'; kind: 'unread' }
    /** The review ran in a shell that moss started, so it does not count. */
    | { gate: 'review'; kind: 'unrecorded' }
    /** A shipment could not ask this of a live service, and rests on the run that passed. */
    | { gate: 'ship'; kind: 'unjudged' }
    /** Evolve did not start, because the repository has uncommitted changes. */
    | { gate: 'evolve'; kind: 'dirty_tree' }
    /** Evolve did not start, because the project's tests already fail. */
    | { gate: 'evolve'; kind: 'red_start' }
    /** Evolve stopped after too many failures. */
    | { gate: 'evolve'; kind: 'repeated_failure' }
    /** Evolve stopped at something that only a person can settle. */
    | { gate: 'evolve'; kind: 'needs_person' }
  );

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

/** One board, after a shipment. */
export interface ShippedBoard {
  device: string;
  /** PASS only if the live service met the criteria, and the board then kept the release. */
  verdict: Verdict;
  reason: string;
  /** `unknown`: the board was lost during its trial. It goes back by itself, unless it was told to keep the release. */
  state: 'shipped' | 'taken_back' | 'untouched' | 'unknown';
  /** The release that the board has now. Null if it has none, or was not asked. */
  release: number | null;
}

export interface ShipmentRecord {
  /** The run that passed. */
  source: string;
  name: string;
  digest: string;
  /** Empty until the shipment has a verdict. */
  boards: ShippedBoard[];
}

/** Which of how many shards, from 1. */
export interface ShardPlace {
  index: number;
  count: number;
}

/** One run that a merge was given. */
export interface MergedShard extends ShardPlace {
  runId: string;
  /** As `runs verify` gives it. */
  hash: string;
  /** Its own. Null if it was refused, is unfinished, or had nothing to measure. */
  verdict: Verdict | null;
  /** `replaced`: another run of that shard counts, though what this one found against the build stands. */
  use: 'counted' | 'replaced' | 'refused';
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
  /** Where the workspace stood when the run began. Null outside a git repository, and for a conversation. */
  commit: Commit | null;
  model: string | null;
  acceptanceCommand: string | null;
  attempts: number;
  repairs: number;
  failures: number;
  turns: number;
  /** From the latest attempt. */
  criteria: CriterionResult[];
  /** Every metric of the latest round of measurements, with or without a criterion. */
  figures: MetricFigures[];
  gates: Gate[];
  /** Of the latest round, over all of its boards. Null if no results were compared. */
  same: SameResults | null;
  /** As of the latest attempt of a goal, a loop or a workflow. */
  changes: Changes | null;
  /** From the latest comparison with a baseline. */
  comparison: ComparedFigure[];
  /** A sweep's. `criteria` and `figures` are then the best variant's, or the nearest miss's. */
  variants: Variant[];
  /** From each board's latest measurement, the largest first. Null unless that was profiled. */
  profile: ProfiledFunction[] | null;
  /** Set on a workflow. */
  steps?: StepRecord[];
  /** Set on a shard, whose verdict is of a part of the check alone. */
  shard?: ShardPlace;
  /** Set on a run that was merged from shards. */
  shards?: MergedShard[];
  /** Set on a shipment. */
  shipment?: ShipmentRecord;
  /** The run's own, and its children's. */
  usage: Usage;
  reason: string;
  next: string | null;
}
