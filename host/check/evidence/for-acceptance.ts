// MOSS_EVIDENCE: what an acceptance command is told of this run's measurements.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { describeProbes, describeWorkload } from '../../../shared/check/commands.ts';
import { deployPaths } from '../../../shared/check/deployed.ts';
import { MossError } from '../../../shared/error.ts';
import { scanBuild } from '../../device/deploy/build.ts';
import { entriesOf, type EntryOf } from '../../ledger/events.ts';
import type { Round } from '../../ledger/events/check.ts';
import type { Run } from '../../ledger/run.ts';
import { durationOf } from '../definition/criteria.ts';
import { storedFile, writeJson } from './folder.ts';
import { EVIDENCE_FORMAT, readMeasurement, type StoredMeasurement } from './evidence.ts';
import { figuresOf } from '../judge/statistics.ts';
import { measuredInterval } from '../judge/judge.ts';
import { isSpoilt } from '../judge/steps.ts';
import { type BoardResult, progressOf, resultOf } from '../round.ts';
import { changedFiles } from '../../ledger/files.ts';
import { isInside } from '../../../shared/paths.ts';

export interface EvidenceFile {
  /** The value for MOSS_EVIDENCE. The file is always there, if only to say why it holds no measurement. */
  path: string;
  /** The round that was handed over: who defined it, its check and its devices. */
  round?: Round;
  problem?: string;
}

/** The digest that deploying the check would have now, unless it deploys nothing or its files are gone. */
export async function currentDigest(
  { deploy }: Check,
  workspace: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  try {
    return deploy === undefined ? undefined : (await scanBuild(deploy, { signal, workspace })).digest;
  } catch (error) {
    if (error instanceof MossError) return undefined;
    throw error;
  }
}

/** A check without `deploy` has no digest to compare, so its result is fresh only until the work continues. */
function isStillFresh(run: Run, round: EntryOf<'round_started'>): boolean {
  const later = run.entries.slice(run.entries.indexOf(round));
  return round.definedBy === 'user' && !later.some(({ type }) => type === 'turn' || type === 'run_resumed');
}

/** What `hostBuild` made keeps its digest when its sources are edited, by a tool or by a command on this machine. */
function mayBeUnbuilt(run: Run, round: EntryOf<'round_started'>): boolean {
  if (round.check.hostBuild === undefined) return false;
  const later = run.entries.slice(run.entries.indexOf(round));
  return (
    entriesOf(later, 'tool_finished').some(({ diff }) => diff) ||
    entriesOf(later, 'tool_started').some(({ deeds = [] }) => deeds.some(({ device }) => !device))
  );
}

async function latestOfCurrentBuild(run: Run, signal?: AbortSignal): Promise<Round | undefined> {
  const digests = new Map<string, string | undefined>();
  for (const round of entriesOf(run.entries, 'round_started').toReversed()) {
    if (round.step?.isBaseline || mayBeUnbuilt(run, round)) continue;
    const { deploy } = round.check;
    if (deploy === undefined) {
      if (isStillFresh(run, round)) return round;
      continue;
    }
    const key = JSON.stringify(deploy);
    if (!digests.has(key)) digests.set(key, await currentDigest(round.check, run.workspace, signal));
    const digest = digests.get(key);
    if (
      digest === undefined ||
      (round.definedBy === 'model' &&
        !deployPaths(round.check).every((path) => isInside(realpathSync(path), run.workspace)))
    )
      continue;
    const prepared = round.devices.map((device) => progressOf(run.entries, round.round, device).prepared);
    if (prepared.some((entry) => entry?.digest === digest)) return round;
  }
  return undefined;
}

/** Whether it ran as long as it was meant to. Its own criteria may still have failed. */
function isWhole(measurement: StoredMeasurement): boolean {
  const { rules, ending } = measurement;
  if (isSpoilt(measurement)) return false;
  if (durationOf(rules) !== undefined) return ending.kind === 'completed';
  return ending.kind === 'exited' && ending.code === 0 && !ending.signal;
}

/** One board's entry in the file, or why it has none. */
async function describe(run: Run, { device, reason, evidence }: BoardResult): Promise<object | string> {
  if (!evidence) return `${device} was not measured: ${reason}`;
  const [changed] = await changedFiles(run.dir, evidence.files);
  if (changed !== undefined) return changed;
  const measurement = readMeasurement(run.dir, evidence);
  const { check, definedBy, digest, board, timeline } = measurement;
  const interval = measuredInterval(measurement.rules, measurement);
  if (!interval || !isWhole(measurement)) return `The measurement on ${device} was cut short: ${reason}`;
  // A long window or gap could hide a stall, so these settings are kept only from the user's own check.
  const lenient = definedBy === 'model' && { windowMs: undefined, maxGapMs: undefined };
  return {
    device,
    command: describeWorkload(check),
    build: check.build ?? null,
    probe: describeProbes(check) ?? null,
    definedBy,
    digest,
    durationMs: Math.round((interval.endMs - interval.startMs) * 1000) / 1000,
    figures: figuresOf({ ...measurement.rules, ...lenient }, timeline, interval),
    verdict: evidence.verdict,
    criteria: evidence.criteria,
    board,
  };
}

function absenceIn(run: Run): string {
  return entriesOf(run.entries, 'round_started').length === 0
    ? 'Nothing has been measured in this run.'
    : "No measurement is of the workspace's current build: its files have changed since, or were not deployed.";
}

/**
 * Call just before each acceptance command. Only the latest measurement of the current build is used: if it
 * crashed or was cut short, an earlier one does not replace it.
 */
export async function writeEvidence(
  run: Run,
  { signal }: { signal?: AbortSignal } = {},
): Promise<EvidenceFile> {
  const round = await latestOfCurrentBuild(run, signal);
  const described: (object | string)[] = round ? [] : [absenceIn(run)];
  for (const board of round ? resultOf(run.entries, round).boards : []) {
    described.push(await describe(run, board));
  }
  const problem = described.find((entry) => typeof entry === 'string');
  const name = `evidence/${entriesOf(run.entries, 'evidence_handed').length + 1}.json`;
  const path = join(run.dir, name);
  const measurements = problem === undefined ? described : [];
  writeJson(path, { version: EVIDENCE_FORMAT, runId: run.id, problem: problem ?? null, measurements });
  run.append({ type: 'evidence_handed', file: await storedFile(run.dir, name) });
  return problem === undefined ? { path, round } : { path, problem };
}
