// From an open link to a running job: wait for the board, make its folder match the workspace, and start.
import { describeWorkload } from '../../../shared/check/commands.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { cutMasked } from '../../../shared/secrets.ts';
import { formatBytes } from '../../../shared/size.ts';
import { Agent } from '../../../shared/wire.ts';
import type { Board } from '../../device/link/board.ts';
import { type Build, scanBuild } from '../../device/deploy/build.ts';
import { syncFolder } from '../../device/deploy/folder.ts';
import { LOCAL } from '../../device/registry/device.ts';
import { startMeasurement } from '../../device/jobs/measure.ts';
import type { RedialOptions } from '../../device/jobs/redial.ts';
import { type JobSpec, newJobId, stopJob } from '../../device/jobs/jobs.ts';
import { thisPerson } from '../../device/jobs/person.ts';
import { lookAt } from '../../device/sharing/standing.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { BoardIdentity, Round } from '../../ledger/events/check.ts';
import type { Run } from '../../ledger/run.ts';
import { passedVariables } from '../definition/host-variables.ts';
import { jobFor } from './job.ts';
import type { Live } from './live.ts';
import { progressOf } from '../round.ts';
import type { Check } from '../../../shared/check/check.ts';
import { digestOf } from '../../../shared/manifest.ts';
import { type Baseline, resultFiles, seedFor } from '../same/terms.ts';
import { boardVariables } from './board-variables.ts';

/** Lays a build out as a release, whose workload the job then starts as a service. */
export type Staging = (
  job: string,
  build: Build,
  signal: AbortSignal,
) => Promise<{ cwd: string; shipment: { app: string; id: string } }>;

/** One board's part in a round. */
export interface BoardRound {
  run: Run;
  round: Round;
  board: Board;
  live: Live;
  redial: RedialOptions;
  /** `again` rereads the files, unless that could give two boards different builds. */
  build(again: boolean): Promise<Build>;
  baseline?: Baseline;
  /** In place of the check's own folder. */
  staging?: Staging;
  baselineBuild(check: Check): Promise<Build>;
}

/** A workload's output is put aside before each of its runs, with only the folder's number and the total new. */
const gistOf = (text: string): string =>
  text.replace(/(Kept what was written) .*?: (.*)\. .* holds .*/, '$1 $2');

/** Tells the user something about this board, once in a run however often it is measured. */
export function notice({ run, round, board }: BoardRound, said: string): void {
  const text = round.devices.length > 1 ? `${board.id}: ${said}` : said;
  if (entriesOf(run.entries, 'notice').some((entry) => gistOf(entry.text) === gistOf(text))) return;
  run.append({ type: 'notice', text });
}

async function identify(boardRound: BoardRound, signal: AbortSignal): Promise<BoardIdentity> {
  const identity = await boardRound.board.call(Agent.Identify, {}, { signal });
  const { model, profile, serial, os, kernel, arch, cores, memoryBytes, agent } = identity;
  const agentVersion = agent?.version ?? '';
  return {
    hostname: identity.hostname,
    model,
    profile,
    serial,
    os,
    kernel,
    arch,
    cores,
    memoryBytes,
    agentVersion,
  };
}

/** A logout can end the job, which matters only to a user who is about to detach. */
export async function warnOfLogout(boardRound: BoardRound): Promise<void> {
  const { warnings } = await boardRound.board.call(Agent.Identify, {}, boardRound.redial);
  for (const warning of warnings) notice(boardRound, warning);
}

/** A file of results must come from this run alone, so one that the workspace holds does not travel. */
function withoutResults(build: Build, globs: string[]): Build {
  const isResult = resultFiles(globs);
  const entries = build.entries.filter(({ kind, path }) => kind === 'folder' || !isResult(path));
  return { ...build, entries, digest: digestOf(entries) };
}

export const envFor = (check: Check, { id }: Board): Check['env'] => ({
  ...boardVariables([id]),
  ...check.env,
  ...passedVariables(check),
});

export const holderOf = ({ run, round }: BoardRound): string =>
  `${thisPerson().name} (${run.record.kind === 'ship' ? 'ship' : 'check'} ${cutMasked(round.check.name, 60)}, run ${run.id})`;

/** Gives the folder that the job starts in. */
export async function deploy(boardRound: BoardRound, build: Build, signal: AbortSignal): Promise<string> {
  const { run, round, board, live } = boardRound;
  const { check, definedBy, clean } = round;
  if (check.attach) return board.id === LOCAL ? check.dir : '~';
  // This machine has the files already, and `--run "python3 app.py"` means those.
  const isHere = check.deploy === undefined && board.id === LOCAL;
  const results = check.same?.files;
  // What is scored or compared runs in a copy: only there can moss move out what an earlier run wrote.
  if (isHere && !results && !check.after) return check.dir;
  const files = isHere ? await scanBuild(check.dir, { signal, workspace: run.workspace }) : build;
  // A model's check gets a folder of its own, so the user's check never uses what it built.
  const key = [run.workspace, definedBy, check.file ?? check.deploy ?? ''].join('\0');
  // Two builds that take turns each keep their folder, and what was built in it.
  const baselineKey = [run.workspace, definedBy, check.file ?? check.name, 'baseline'].join('\0');
  const sent = results ? withoutResults(files, results) : files;
  const synced = await syncFolder(board, round.step?.isBaseline ? baselineKey : key, sent, {
    signal,
    clean,
    build: check.build && JSON.stringify([check.build, check.source, check.env]),
    // Where results are scored or compared, each run counts as another workload, so nothing that an earlier one wrote stays.
    run: JSON.stringify([
      describeWorkload(check),
      check.env,
      ...(check.same || check.after ? [newJobId()] : []),
    ]),
    onNote: (text) => notice(boardRound, text),
    onProgress(progress) {
      if (progress.type === 'step') live.show('deploying', progress.text);
      else
        live.show('deploying', `${formatBytes(progress.sentBytes)} of ${formatBytes(progress.totalBytes)}`);
    },
  });
  if (synced.hasFutureTime)
    notice(
      boardRound,
      "The check's folder held something dated after the board's present time, so the build starts clean.",
    );
  return synced.path;
}

/** In a resumed round, every board must be measured on the same files. */
function requireSameBuild({ run, round, board }: BoardRound, digest: string | null): void {
  const other = round.devices.find((device) => {
    const { prepared } = progressOf(run.entries, round.round, device);
    return device !== board.id && prepared && prepared.digest !== digest;
  });
  if (other === undefined) return;
  throw new MossError(Exit.unproven, `The files have changed since they were deployed to ${other}.`, {
    next: 'Run the check again, so that every board measures the same build.',
  });
}

/** A process that was killed in an earlier round left its job running, and this round would wait for it. */
async function stopOrphans({ run, round, board }: BoardRound): Promise<void> {
  for (let earlier = 1; earlier < round.round; earlier++) {
    const { prepared, judged } = progressOf(run.entries, earlier, board.id);
    // The board may never have started that job, or have forgotten it.
    if (prepared && !judged) await stopJob(board, prepared.job).catch(() => {});
  }
}

/** Does nothing if the job has been started, and finds one that a killed process started without noting it. */
export async function startOnBoard(boardRound: BoardRound): Promise<void> {
  const { run, round, board, live, redial } = boardRound;
  const place = { round: round.round, device: board.id };
  const { prepared, hasStarted } = progressOf(run.entries, round.round, board.id);
  if (hasStarted) return;
  const env = envFor(round.check, board);
  await stopOrphans(boardRound);
  const job = prepared?.job ?? newJobId();
  const seed = prepared?.seed ?? seedFor(round.check, board.id, boardRound.baseline);
  let hasWaited = false;
  async function prepare(signal: AbortSignal): Promise<JobSpec> {
    live.show('deploying');
    // The board answers this while the files are read and sent.
    const identifying = identify(boardRound, signal);
    identifying.catch(() => {});
    const build = await boardRound.build(hasWaited);
    const digest = round.check.deploy === undefined ? null : build.digest;
    requireSameBuild(boardRound, digest);
    const staged = await boardRound.staging?.(job, build, signal);
    const cwd = staged?.cwd ?? (await deploy(boardRound, build, signal));
    const identity = await identifying;

    run.append({ type: 'measurement_prepared', ...place, job, seed, digest, board: identity });
    const spec = jobFor({ ...round.check, env }, cwd, round.profile, seed);
    return { ...spec, measurement: { ...spec.measurement, shipment: staged?.shipment } };
  }
  await startMeasurement(board, {
    ...redial,
    id: job,
    isNew: !prepared,
    holder: holderOf(boardRound),
    onWaiting(holder) {
      hasWaited = true;
      live.show('waiting', holder);
      // So that this machine knows who has the board, should it hang.
      lookAt(board, { signal: redial.signal }).catch(() => {});
    },
    onNote: (text) => notice(boardRound, text),
    prepare,
  });
  run.append({ type: 'measurement_started', ...place });
}
