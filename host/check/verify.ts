// Whether a stored run still is what moss wrote, and its samples still give its verdict. It needs no board.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, messageOf, MossError } from '../../shared/error.ts';
import { hashFile } from '../../shared/hashing.ts';
import { entriesOf, type EntryOf, lastEntry } from '../ledger/events.ts';
import type { StoredFile } from '../ledger/events/check.ts';
import { filesIn, MEASUREMENTS, recordedFiles } from '../ledger/files.ts';
import { LOG_FILE } from '../ledger/log.ts';
import type { Verdict } from '../ledger/record.ts';
import { findRun, readLog, type StoredRun } from '../ledger/store.ts';
import { FILES, judgeMeasurement, readMeasurement } from './evidence.ts';
import { resultOf } from './round.ts';

export interface Verification {
  version: 1;
  runId: string | null;
  intact: boolean;
  verdict: Verdict | null;
  /** Covers every event, and through them every file. Kept elsewhere, it shows a rewrite of the whole run. */
  hash: string | null;
  events: number;
  files: number;
  measurements: number;
  problems: string[];
}

/** A sentence for each file that is gone or is not as it was stored. */
export async function changedFiles(runDir: string, files: readonly StoredFile[]): Promise<string[]> {
  const problems: string[] = [];
  for (const { path, sha256 } of files) {
    const found = await hashFile(join(runDir, path)).catch(() => undefined);
    if (found?.sha256 !== sha256) problems.push(`${path} ${found ? 'was changed' : 'is missing'}.`);
  }
  return problems;
}

/** A measurement's folder without its measurement.json was left by a killed process, and nothing reads it. */
function addedFiles(runDir: string, recorded: ReadonlyMap<string, StoredFile>): string[] {
  const isLeftOver = ([top, name = '', ...rest]: string[]): boolean =>
    top === MEASUREMENTS && rest.length > 0 && !existsSync(join(runDir, top, name, FILES.measurement));
  return filesIn(runDir)
    .filter((path) => !recorded.has(path) && !isLeftOver(path.split('/')))
    .map((path) => `${path} is not in the log.`);
}

const figuresIn = (criteria: EntryOf<'attempt_judged'>['criteria']): string =>
  JSON.stringify(
    criteria.map(({ device, criterion, observed, result }) => [device, criterion, observed, result]),
  );

function judgeAgain(runDir: string, entry: EntryOf<'measurement_judged'>): string[] {
  const measurement = readMeasurement(runDir, entry);
  const { verdict, criteria } = judgeMeasurement(measurement, measurement.timeline);
  if (verdict !== entry.verdict) {
    return [
      `The samples in ${entry.folder} give ${verdict.toUpperCase()}, but the log says ${entry.verdict.toUpperCase()}.`,
    ];
  }
  const isSame = figuresIn(criteria) === figuresIn(entry.criteria);
  return isSame ? [] : [`The samples in ${entry.folder} give other figures than the log holds.`];
}

/** A check's verdict is its round's. Any other run that passed must have passed the user's check last. */
function verdictProblems({ entries, record }: StoredRun): string[] {
  if (record.verdict === null) return [];
  const round = entriesOf(entries, 'round_started').findLast(({ definedBy }) => definedBy === 'user');
  const result = round && resultOf(entries, round);
  const follows =
    record.kind === 'check'
      ? result?.verdict === record.verdict && figuresIn(result.criteria) === figuresIn(record.criteria)
      : record.verdict !== 'pass' || (result?.verdict ?? 'pass') === 'pass';
  return follows ? [] : [`The run's ${record.verdict.toUpperCase()} does not follow from its measurements.`];
}

async function verifyStored(run: StoredRun): Promise<Verification> {
  const { id, dir, entries, record } = run;
  const { hash, length } = readLog(dir, id);
  const measurements = entriesOf(entries, 'measurement_judged');
  const recorded = recordedFiles(entries);
  const files = [...recorded.values()];
  const problems = [...(await changedFiles(dir, files)), ...addedFiles(dir, recorded)];
  if (problems.length === 0) problems.push(...measurements.flatMap((entry) => judgeAgain(dir, entry)));
  problems.push(...verdictProblems(run));
  if (statSync(join(dir, LOG_FILE)).size !== length) problems.push(`${LOG_FILE} ends in a broken line.`);
  else if (entries.at(-1) !== lastEntry(entries, 'run_ended')) {
    problems.push(`${LOG_FILE} has no end: the run is unfinished, or its last events were removed.`);
  }
  const counts = { events: entries.length, files: files.length, measurements: measurements.length };
  return {
    version: 1,
    runId: id,
    intact: problems.length === 0,
    verdict: record.verdict,
    hash,
    ...counts,
    problems,
  };
}

export async function verifyRun(workspace: string, reference?: string): Promise<Verification> {
  try {
    return await verifyStored(findRun(workspace, reference));
  } catch (error) {
    // The store refuses a log whose chain of hashes is broken.
    if (!(error instanceof MossError) || error.exitCode !== Exit.unproven) throw error;
    const nothing = { runId: null, verdict: null, hash: null, events: 0, files: 0, measurements: 0 };
    return { version: 1, intact: false, ...nothing, problems: [messageOf(error)] };
  }
}
