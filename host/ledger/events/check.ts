import type { Check } from '../../../shared/check/check.ts';
import type { ExitCode } from '../../../shared/error.ts';
import type {
  Authority,
  CriterionResult,
  Verdict,
  ProfiledFunction,
  MetricFigures,
  SameResults,
} from '../record.ts';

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

/** One check on some boards. A run numbers its rounds from 1. */
export interface Round {
  round: number;
  check: Check;
  devices: string[];
  definedBy: Authority;
  /** How many boards go first. The others are measured only if all of those pass. */
  canary?: number;
  concurrency?: number;
  /** End a board's measurement as soon as a bound is broken beyond recovery. */
  failFast?: boolean;
  /** Remove what earlier builds left in the check's folder on the board. */
  clean?: boolean;
  /** Sample the workload's stacks. */
  profile?: boolean;
  step?: Step;
  /** Its results, or figures, are held against a baseline's. */
  hasBaseline?: boolean;
  /** A signature that shows that this user started the round. */
  origin?: string;
}

export interface BoardIdentity {
  hostname: string;
  model: string;
  profile: string;
  serial: string;
  os: string;
  kernel: string;
  arch: string;
  cores: number;
  memoryBytes: number;
  agentVersion: string;
}

export interface StoredFile {
  /** Relative to the run's folder, with `/`. */
  path: string;
  size: number;
  sha256: string;
}

export interface ProfileSummary {
  /** The largest first. */
  functions: ProfiledFunction[];
  /** Where a criterion did worst: the functions whose share of that time was larger than `elsewhere`. */
  worst?: { when: string; risen: (ProfiledFunction & { elsewhere: number })[] };
  /** What the profile leaves out, and why. */
  notes: string[];
}

/** What a round found on one board. */
export interface BoardVerdict {
  device: string;
  verdict: Verdict;
  reason: string;
  criteria: CriterionResult[];
  /** Paragraphs for the user and the model alike. */
  explanation: string[];
  /** Absent if the board was not measured, and in the logs of an earlier moss: `storedFigures` reads both. */
  figures?: MetricFigures[];
  /** Set if the measurement was profiled. */
  profile?: ProfileSummary;
  /** Set if its results were compared with the baseline's. */
  same?: SameResults;
}

interface OnBoard {
  round: number;
  device: string;
}

export type CheckEvent =
  | ({ type: 'round_started' } & Round)
  /** Written before the job is sent to the board, so that after a crash the log knows every job. */
  | ({
      type: 'measurement_prepared';
      job: string;
      seed?: string;
      digest: string | null;
      board: BoardIdentity;
    } & OnBoard)
  | ({ type: 'measurement_started' } & OnBoard)
  /** The host detached. The boards end the round by `until`, on the host's clock. */
  | { type: 'round_detached'; round: number; devices: string[]; until: number }
  /** The user interrupted it, and its job was stopped. */
  | ({ type: 'measurement_abandoned' } & OnBoard)
  /** The board hung. `suspect` is the round that had last started something on it. */
  | ({ type: 'power_cycled'; suspect?: number; reason: string } & OnBoard)
  /** No verdict could be had, most often because the board is out of reach. A resumed check tries again. */
  | ({
      type: 'measurement_failed';
      exitCode: ExitCode;
      reason: string;
      next?: string;
      /** Set where `hostBuild` failed, which is a verdict after all. */
      buildOutput?: string;
      /** In a merged run: the canary of the board's shard did not pass, so the board owes no verdict. */
      isHeldBack?: true;
    } & OnBoard)
  | ({
      type: 'measurement_judged';
      digest: string | null;
      /** The measurement itself broke, as at a reboot, so it says nothing of the build. */
      isLost?: true;
      seed?: string;
      /** Each criterion's sparkline, so that showing it reads no samples. Heights are 1 to 8, and 0 for silence. */
      bars?: number[][];
      folder: string;
      files: StoredFile[];
    } & OnBoard &
      BoardVerdict)
  /** The file that an acceptance command was given as MOSS_EVIDENCE. */
  | { type: 'evidence_handed'; file: StoredFile };

export type Stage =
  | 'connecting'
  | 'waiting'
  | 'deploying'
  | 'building'
  | 'starting'
  | 'warming up'
  | 'measuring'
  | 'stopping'
  | 'collecting'
  | 'comparing'
  | 'done';

/** A metric as it is now, with its last ten seconds and the bounds that the criteria put on it. */
export interface Gauge {
  metric: string;
  value: number;
  unit: string;
  recent: number[];
  low?: number;
  high?: number;
}

/** All that a screen needs of one board's measurement. It comes at each stage, and five times a second. */
export interface Measuring {
  type: 'measuring';
  device: string;
  stage: Stage;
  /** Such as who is waited for, or the build's last line. */
  detail: string;
  link: 'up' | 'lost';
  /** The interval's length, unless the workload runs to its end. */
  totalMs?: number;
  /** Known once the interval has begun. They count on while the link is lost, as the board does. */
  elapsedMs?: number;
  leftMs?: number;
  /** The criteria's metrics, then rate and latency if no criterion names them. One with no recent sample is left out. */
  gauges: Gauge[];
  /** The board's latest readings, such as `temp`, `cpu` and `bpu`. */
  sensors: Record<string, number>;
}

export type CheckLiveEvent = Measuring;
