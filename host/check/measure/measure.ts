// A check on some boards, inside any open run.
import type { Check } from '../../../shared/check/check.ts';
import { Exit, messageOf, MossError, refuse } from '../../../shared/error.ts';
import { type Build, EMPTY_BUILD, notesOn, scanBuild } from '../../device/deploy/build.ts';
import { mapDevices } from '../../device/fleet/each.ts';
import { REBOOT_MS, type RedialOptions } from '../../device/jobs/redial.ts';
import { stopJob } from '../../device/jobs/jobs.ts';
import type { Board } from '../../device/link/board.ts';
import { type LinkProgress, Refusal } from '../../device/link/link.ts';
import type { Prompt } from '../../device/link/prompt.ts';
import { openDevice } from '../../device/link/open.ts';
import { LinkError } from '../../device/link/transport.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { Round } from '../../ledger/events/check.ts';
import { resumeCommand } from '../../ledger/fold.ts';
import type { Run } from '../../ledger/run.ts';
import { rulesOf } from '../definition/check.ts';
import { durationOf } from '../definition/criteria.ts';
import { Live } from './live.ts';
import { collectFromBoard } from './collect.ts';
import { notice, startOnBoard, type BoardRound, warnOfLogout } from './start.ts';
import { keepManifest } from '../evidence/manifests.ts';
import { lacksSecrets, originOf } from '../evidence/signature.ts';
import { progressOf, resultOf, type RoundResult } from '../round.ts';
import { type Baseline, usesBaseline } from '../same/terms.ts';
import { parserGates } from '../judge/supplied-parser.ts';
import { type Device, LOCAL } from '../../device/registry/device.ts';
import { findDevice } from '../../device/registry/registry.ts';
import { buildOnHost, HostBuildFailure, type HostShell } from './host-build.ts';
import { slipsIn } from './slips.ts';

export type { RoundResult };

/** Options that apply to this process only. None of them is stored in the log. */
export interface RoundControls {
  /** Aborting stops the jobs, and then rejects. */
  signal: AbortSignal;
  prompt?: Prompt;
  /** Start the jobs, and leave them to the boards. */
  detach?: boolean;
  /** Start no job: the command only watches, or the log may have come with a checkout. */
  collectsOnly?: boolean;
  /** How long a lost link is redialled. Default: the interval, and two minutes for a reboot. */
  patienceMs?: number;
  /** Rounds that share this read their files once, so that an edit meanwhile does not change what they measure. */
  builds?: Map<string, Promise<Build>>;
  /** What `same:`, and `baseline` in a criterion, refer to. */
  baseline?: Baseline;
  /** Runs `hostBuild`, in place of the shell that the run was given. */
  hostShell?: HostShell;
  /** The caller has just run `hostBuild` itself. */
  isBuilt?: boolean;
  /** Does a board's part in place of a check's own steps, and closes the board. */
  attend?: (boardRound: BoardRound) => Promise<void>;
}

export type MeasureOptions = RoundControls &
  Omit<Round, 'round' | 'check' | 'devices' | 'origin' | 'hasBaseline'>;

/** What `builds` knows a check's files by. */
export const buildKey = ({ dir, deploy }: Check): string => JSON.stringify([dir, deploy]);

/** Reads the files once, so that every board of a round gets the same build. */
function buildSource(
  run: Run,
  { check, devices, definedBy }: Round,
  { signal, builds, hostShell, isBuilt }: RoundControls,
): BoardRound['build'] {
  let build: Promise<Build> | undefined;
  let building = isBuilt ? Promise.resolve() : undefined;
  async function scan(): Promise<Build> {
    await (building ??= buildOnHost(run, check, { devices, definedBy, signal, hostShell }));
    const scanned =
      check.deploy === undefined
        ? EMPTY_BUILD
        : await scanBuild(check.deploy, { signal, workspace: run.workspace });
    if (definedBy === 'user') keepManifest(run.workspace, scanned);
    const notes = [...notesOn(scanned), ...slipsIn(check, devices.includes(LOCAL))];
    const told = entriesOf(run.entries, 'notice').map(({ text }) => text);
    for (const text of notes) if (!told.includes(text)) run.append({ type: 'notice', text });
    return scanned;
  }
  if (builds) {
    const key = buildKey(check);
    return () => {
      build = builds.get(key) ?? scan();
      builds.set(key, build);
      return build;
    };
  }
  return (again) => (build = again && devices.length === 1 ? scan() : (build ?? scan()));
}

/** Ctrl+C at a password prompt ends the question, and aborts no signal. */
export const isDeclined = (error: unknown): boolean => error instanceof Error && error.name === 'AbortError';

export const isOutOfReach = (error: unknown): boolean =>
  error instanceof LinkError || error instanceof Refusal;

/** Stops the job after an interrupt or an error on the host, since nobody would collect it. */
async function abandon(boardRound: BoardRound): Promise<void> {
  const { run, round, board, live } = boardRound;
  const { prepared } = progressOf(run.entries, round.round, board.id);
  if (!prepared) return;
  live.show('stopping');
  try {
    const { end } = await stopJob(board, prepared.job);
    // It had ended by itself, so its records are worth collecting later.
    if (end?.kind !== 'STOPPED') return;
  } catch (error) {
    // Any other error says that the board has no such job.
    if (isOutOfReach(error)) {
      return notice(
        boardRound,
        `Job ${prepared.job} could not be stopped. The board ends it when its time is up.`,
      );
    }
  }
  run.append({ type: 'measurement_abandoned', round: round.round, device: board.id });
}

async function attend(boardRound: BoardRound, { signal, detach }: RoundControls): Promise<void> {
  const { run, round, board } = boardRound;
  try {
    if (detach) await warnOfLogout(boardRound);
    await startOnBoard(boardRound);
    const { prepared } = progressOf(run.entries, round.round, board.id);
    if (prepared && !detach) await collectFromBoard(boardRound, prepared);
  } catch (error) {
    // If only the link is lost, the job keeps running, and a resumed check collects it.
    if (signal.aborted || !isOutOfReach(error)) await abandon(boardRound);
    throw error;
  } finally {
    await board.close();
  }
}

function showDialling(run: Run, live: Live, progress: LinkProgress): void {
  if (progress.kind === 'notice') run.append({ type: 'notice', text: progress.text });
  else if (progress.kind === 'stage') live.dialling(progress.detail);
  else live.dialling(`${progress.what} ${Math.round((100 * progress.doneBytes) / progress.totalBytes)}%`);
}

function notStarted(run: Run, { check }: Round): MossError {
  if (lacksSecrets(check)) {
    const problem = "Its job was never started, and the check's secrets are not stored with the run.";
    return new MossError(Exit.unproven, problem, { next: 'Measure anew with moss check.' });
  }
  return new MossError(Exit.unproven, 'Its job was never started.', {
    next: `Measure anew with moss check; or, as the user who began it: ${resumeCommand(run.record)}`,
  });
}

/** Once in a run, and never for a check that a model wrote: it could make a board hang to have it cycled. */
function mayCycle(
  run: Run,
  { definedBy }: Round,
  id: string,
): { device: Device; afterMs: number } | undefined {
  if (id === LOCAL || definedBy !== 'user') return undefined;
  if (entriesOf(run.entries, 'power_cycled').some(({ device }) => device === id)) return undefined;
  const device = findDevice(id);
  return device.power?.cycleAfterMs ? { device, afterMs: device.power.cycleAfterMs } : undefined;
}

export async function measureBoard(
  { run, round, build }: Pick<BoardRound, 'run' | 'round' | 'build'>,
  device: string,
  controls: RoundControls,
): Promise<void> {
  const rules = rulesOf(round.check);
  const { signal, prompt, patienceMs = (durationOf(rules) ?? 0) + REBOOT_MS } = controls;
  const live = new Live(device, rules, (event) => run.announce(event));
  const redial: RedialOptions = {
    signal,
    patienceMs,
    onLink: (state) => live.setLink(state === 'lost' ? 'lost' : 'up'),
  };
  try {
    if (controls.collectsOnly && !progressOf(run.entries, round.round, device).hasStarted)
      throw notStarted(run, round);
    // A compiler may take long, and others may want the board meanwhile.
    if (round.check.hostBuild && !progressOf(run.entries, round.round, device).hasStarted) await build(false);
    const onProgress = (progress: LinkProgress): void => showDialling(run, live, progress);
    const link = { signal, prompt, onProgress };
    const { baseline } = controls;
    const builds = baseline && 'check' in baseline ? baseline.builds : undefined;
    const baselineBuild = (check: Check): Promise<Build> =>
      buildSource(run, { ...round, check }, { signal, builds })(false);
    const shared = { run, round, live, build, baseline, baselineBuild };
    const attendOn = (board: Board, limitMs = patienceMs): Promise<void> =>
      (controls.attend ?? attend)({ ...shared, board, redial: { ...redial, patienceMs: limitMs } }, controls);
    const cyclable = controls.collectsOnly || controls.attend ? undefined : mayCycle(run, round, device);
    if (!cyclable) return await attendOn(await openDevice(device, link));
    await (await import('./hang.ts')).attendOrCycle({ ...shared, ...cyclable, link }, attendOn);
  } catch (error) {
    if (signal.aborted || isDeclined(error)) throw error;
    const { exitCode = Exit.unproven, next } = error instanceof MossError ? error : {};
    const reason = messageOf(error);
    const built = error instanceof HostBuildFailure && { buildOutput: error.output };
    run.append({ type: 'measurement_failed', round: round.round, device, exitCode, reason, next, ...built });
  } finally {
    live.close();
  }
}

/** Continues a round from where its log ends. A board that already has a verdict is skipped. */
export async function continueRound(run: Run, round: Round, controls: RoundControls): Promise<RoundResult> {
  const { devices, canary = devices.length, concurrency } = round;
  const { signal } = controls;
  const shared = { run, round, build: buildSource(run, round, controls) };
  const verdictOf = (device: string): string | undefined =>
    progressOf(run.entries, round.round, device).judged?.verdict;
  for (const batch of [devices.slice(0, canary), devices.slice(canary)]) {
    const open = batch.filter((device) => verdictOf(device) === undefined);
    const boardRounds = await mapDevices(open, (id) => measureBoard(shared, id, controls), {
      concurrency,
      signal,
    });
    // Errors of a single board are in the log by now. Any error left concerns the whole run.
    for (const boardRound of boardRounds) if (!boardRound.ok) throw boardRound.error;
    if (batch.some((device) => verdictOf(device) !== 'pass')) break;
  }
  return resultOf(run.entries, round);
}

/**
 * Deploys afresh, measures and judges on each of `devices` (as `selectDevices` gives them), and stores the
 * evidence. A board that is out of reach is part of the result, not an error. `attempt_judged` and the run's
 * end are the caller's.
 */
export async function measure(
  run: Run,
  check: Check,
  devices: string[],
  options: MeasureOptions,
): Promise<RoundResult> {
  const { definedBy, canary, concurrency, failFast, clean, profile } = options;
  if (profile && check.attach)
    refuse(
      'A process that is running already cannot be profiled.',
      'Start it with "run" in place of "attach".',
    );
  // A goal is resumed from its terms, but shipped from its log.
  const origin =
    run.record.kind === 'check' || definedBy === 'user'
      ? await originOf(run.id, { check, devices })
      : undefined;
  const number = entriesOf(run.entries, 'round_started').length + 1;
  const round: Round = {
    round: number,
    check,
    devices,
    definedBy,
    canary,
    concurrency,
    failFast,
    clean,
    profile,
    step: options.step,
    ...(options.baseline && !options.step?.isBaseline && usesBaseline(check) && { hasBaseline: true }),
    origin,
  };
  for (const gate of parserGates(check)) {
    if (!run.record.gates.some(({ reason }) => reason === gate.reason)) run.append({ type: 'gate', ...gate });
  }
  run.append({ type: 'round_started', ...round });
  return continueRound(run, round, options);
}
