// What a run's folder keeps of one measurement, and how it is read back. docs/evidence.md gives the formats.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { refuse } from '../../../shared/error.ts';
import { piecesOf } from '../../../shared/hashing.ts';
import type { LogLine } from '../../device/jobs/log.ts';
import type { EntryOf } from '../../ledger/events.ts';
import type { BoardIdentity } from '../../ledger/events/check.ts';
import type { Authority } from '../../ledger/record.ts';
import { rulesOf } from '../definition/check.ts';
import type { Ending, JudgeInput } from '../judge/input.ts';
import { judge, type Judgement } from '../judge/judge.ts';
import { type SampleColumn, Timeline } from '../judge/series/series.ts';

export const EVIDENCE_FORMAT = 1;
export const FILES = {
  measurement: 'measurement.json',
  samples: 'samples.jsonl',
  log: 'output.log',
  captured: 'captured',
  profile: 'profile.folded',
} as const;

/** measurement.json. Times count from the workload's start, on the board's monotonic clock. */
export interface Measurement {
  version: number;
  /** The RULES_VERSION that judged it. Absent means 1. */
  rulesVersion?: number;
  device: string;
  job: string;
  check: Check;
  definedBy: Authority;
  /** Of the deployed files; null if the check deploys nothing. */
  digest: string | null;
  board: BoardIdentity;
  /** What the workload was given as MOSS_SEED. */
  seed?: string;
  /** Where the subfolder `baseline` came from, or why there is none though there should be. */
  baseline?: 'rerun' | 'stored' | { problem: string };
  governor: string;
  /** What the agent itself used meanwhile. */
  cost: { cpuPercent: number; peakRssMb: number } | null;
  /** Where the measured interval starts. */
  startMs?: number;
  ending: Ending;
  /** Set if the workload never ran because its build failed, which is a FAIL. */
  buildFailure?: string;
  lastLines: Record<'workload' | 'probe' | 'build', string[]> & JudgeInput['lastLines'];
  /** The end of output.log. */
  logTail: LogLine[];
  /** What the user was told beside the verdict, such as a process that outlived the job. */
  notes: string[];
}

export type StoredFolder = Pick<EntryOf<'measurement_judged'>, 'folder' | 'files'>;

export type StoredMeasurement = Measurement &
  JudgeInput & { captures: { name: string; path: string; size: number }[] };

function* columnsIn(path: string): Generator<SampleColumn> {
  // Hours of samples are more than one string can hold.
  const decoder = new TextDecoder();
  let rest = '';
  for (const piece of piecesOf(path)) {
    const lines = (rest + decoder.decode(piece, { stream: true })).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) yield JSON.parse(line);
  }
}

/** Reads all of its samples. `entriesOf(run.entries, 'measurement_judged')` lists what there is to read. */
export function readMeasurement(runDir: string, entry: StoredFolder): StoredMeasurement {
  const folder = join(runDir, entry.folder);
  const measurement: Measurement = JSON.parse(readFileSync(join(folder, FILES.measurement), 'utf8'));
  if (measurement.version > EVIDENCE_FORMAT) {
    refuse(`${folder} has format ${measurement.version}, from a newer moss.`, 'Upgrade moss to read it.');
  }
  const timeline = new Timeline();
  for (const column of columnsIn(join(folder, FILES.samples))) timeline.addColumn(column);
  const prefix = `${entry.folder}/${FILES.captured}/`;
  const captures = entry.files
    .filter(({ path }) => path.startsWith(prefix))
    .map(({ path, size }) => ({ name: path.slice(prefix.length), path: join(runDir, path), size }));
  return { ...measurement, ...judgeInputOf(measurement, timeline), captures };
}

export function judgeInputOf(
  { device, check, startMs, ending }: Measurement,
  timeline: Timeline,
): Omit<JudgeInput, 'lastLines'> {
  return { device, rules: rulesOf(check, timeline), timeline, startMs, ending };
}

/** The judge's verdict, or FAIL for a failed build. A live check and `runs verify` both come through here. */
export function judgeMeasurement(measurement: Measurement, timeline: Timeline, version?: number): Judgement {
  const { buildFailure: reason, lastLines } = measurement;
  const input = judgeInputOf(measurement, timeline);
  const judgement = judge({ ...input, rules: { ...input.rules, version }, lastLines });
  if (reason === undefined) return judgement;
  const printed = lastLines.build.map((line) => `  ${line}`);
  return {
    ...judgement,
    verdict: 'fail',
    reason,
    criteria: judgement.criteria.map((criterion) => ({ ...criterion, result: 'fail', reason })),
    explanation: printed.length > 0 ? [['The build last printed:', ...printed].join('\n')] : [],
  };
}
