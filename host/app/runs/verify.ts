// Whether a stored run still is what moss wrote, and its samples still give its verdict. It needs no board.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { entriesOf, type EntryOf, lastEntry } from '../../ledger/events.ts';
import type { StoredFile } from '../../ledger/events/check.ts';
import { filesIn, MEASUREMENTS, recordedFiles, changedFiles } from '../../ledger/files.ts';
import { LOG_FILE } from '../../ledger/log.ts';
import type { Verdict } from '../../ledger/record.ts';
import { findRun, readLog, type StoredRun } from '../../ledger/store.ts';
import { RULES_VERSION } from '../../check/definition/criteria.ts';
import { FILES, judgeMeasurement, readMeasurement } from '../../check/evidence/evidence.ts';
import { worstVerdict } from '../../check/judge/judge.ts';
import { planResultIn } from '../../check/plan/outcome.ts';
import { afterHang } from '../../check/hangs.ts';
import { resultOf } from '../../check/round.ts';
import { judgeWithBaseline } from '../../check/same/judge.ts';
import { usesBaseline } from '../../check/same/terms.ts';
import { overShards } from '../../check/shards/verdict.ts';
import { recordOf, shipmentIn } from '../../ship/outcome.ts';

export interface Verification {
  version: 1;
  runId: string | null;
  intact: boolean;
  verdict: Verdict | null;
  /** A hash that covers every event and file. Saved elsewhere, it reveals a rewrite of the whole run. */
  hash: string | null;
  events: number;
  files: number;
  measurements: number;
  /** Measurements that earlier rules judged, and for which today's give another result or other figures. */
  earlierRules: { folder: string; stored: Verdict; today: Verdict; reason: string }[];
  problems: string[];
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

type Rejudged = Partial<Pick<Verification, 'problems' | 'earlierRules'>>;

/**
 * Today's judge may differ from an earlier one. So that marking a run as old cannot forge a PASS, each criterion
 * that passed must pass again, ignoring only the objections that the earlier rules did not have.
 */
function judgeAgain({ dir: runDir, entries }: StoredRun, entry: EntryOf<'measurement_judged'>): Rejudged {
  const { folder } = entry;
  const measurement = readMeasurement(runDir, entry);
  const { rulesVersion = 1, timeline } = measurement;
  const isCompared = usesBaseline(measurement.check);
  const { criteria, same, ...found } = isCompared
    ? judgeWithBaseline(runDir, entry)
    : { ...judgeMeasurement(measurement, timeline), same: undefined };
  const before = entries.slice(0, entries.indexOf(entry));
  const { verdict, reason } = afterHang(before, entry, { ...found, device: entry.device });
  const isAlike =
    figuresIn(criteria) === figuresIn(entry.criteria) && JSON.stringify(same) === JSON.stringify(entry.same);
  if (verdict === entry.verdict && isAlike) return {};
  if (rulesVersion > RULES_VERSION) {
    return { problems: [`${folder} was judged by the rules of a newer moss. Upgrade moss to verify it.`] };
  }
  if (rulesVersion < RULES_VERSION && !isCompared) {
    const then = judgeMeasurement(measurement, timeline, rulesVersion).criteria;
    const isBorneOut =
      entry.verdict === worstVerdict(entry.criteria.map(({ result }) => result)) &&
      then.length === entry.criteria.length &&
      entry.criteria.every(
        (row, index) => row.result !== 'pass' || figuresIn([row]) === figuresIn(then.slice(index, index + 1)),
      );
    if (isBorneOut) return { earlierRules: [{ folder, stored: entry.verdict, today: verdict, reason }] };
  }
  const given =
    verdict === entry.verdict
      ? 'other figures than the log holds'
      : `${verdict.toUpperCase()}, but the log says ${entry.verdict.toUpperCase()}`;
  return { problems: [`The samples in ${folder} give ${given}.`] };
}

/** A check's verdict is its round's. Any other run that passed must have passed the user's check last. */
function verdictProblems(run: StoredRun): string[] {
  const { entries, record } = run;
  if (record.verdict === null) return [];
  const round = entriesOf(entries, 'round_started').findLast(
    ({ definedBy, step }) => (definedBy === 'user' || record.kind === 'check') && !step?.isBaseline,
  );
  const planned = planResultIn(run);
  const shipped = shipmentIn(entries);
  const result = planned ?? shipped ?? (round && resultOf(entries, round));
  const variants =
    planned?.variants.map(({ set, verdict, value, best }) => ({ set, verdict, value, best })) ?? [];
  const rows = planned?.comparison?.rows ?? [];
  if (planned && JSON.stringify([variants, rows]) !== JSON.stringify([record.variants, record.comparison]))
    return ["The run's variants or comparison do not follow from its measurements."];
  if (shipped && JSON.stringify(recordOf(shipped)) !== JSON.stringify(record.shipment))
    return ['What the run says of its boards does not follow from their trials.'];
  const verdict = (record.shards && result ? overShards(entries, result) : result)?.verdict;
  const follows =
    record.kind === 'check' || record.kind === 'ship'
      ? verdict === record.verdict && figuresIn(result?.criteria ?? []) === figuresIn(record.criteria)
      : record.verdict !== 'pass' || (result?.verdict ?? 'pass') === 'pass';
  return follows ? [] : [`The run's ${record.verdict.toUpperCase()} does not follow from its measurements.`];
}

/** Holds the files and the verdict against the log, which need not have ended. */
export async function verifyEvidence(
  run: StoredRun,
): Promise<Pick<Verification, 'files' | 'measurements' | 'earlierRules' | 'problems'>> {
  const { dir, entries } = run;
  const measurements = entriesOf(entries, 'measurement_judged');
  const recorded = recordedFiles(entries);
  const files = [...recorded.values()];
  const problems = [...(await changedFiles(dir, files)), ...addedFiles(dir, recorded)];
  const again = problems.length === 0 ? measurements.map((entry) => judgeAgain(run, entry)) : [];
  // A plan's figures may be taken from the samples, which must be whole for that.
  const isReadable = problems.length === 0 || !lastEntry(entries, 'check_planned');
  problems.push(...again.flatMap((one) => one.problems ?? []), ...(isReadable ? verdictProblems(run) : []));
  const earlierRules = again.flatMap((one) => one.earlierRules ?? []);
  return { files: files.length, measurements: measurements.length, earlierRules, problems };
}

async function verifyStored(run: StoredRun): Promise<Verification> {
  const { id, dir, entries, record } = run;
  const { hash, length } = readLog(dir, id);
  const { problems, ...found } = await verifyEvidence(run);
  if (statSync(join(dir, LOG_FILE)).size !== length) problems.push(`${LOG_FILE} ends in a broken line.`);
  else if (entries.at(-1) !== lastEntry(entries, 'run_ended')) {
    problems.push(`${LOG_FILE} has no end: the run is unfinished, or its last events were removed.`);
  }
  return {
    version: 1,
    runId: id,
    intact: problems.length === 0,
    verdict: record.verdict,
    hash,
    events: entries.length,
    ...found,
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
    return { version: 1, intact: false, ...nothing, earlierRules: [], problems: [messageOf(error)] };
  }
}
