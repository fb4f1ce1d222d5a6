// After a timed run: the baseline's results and figures, put into the same folder of evidence.
import { copyFileSync, mkdirSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { LONGEST_MS } from '../../../shared/check/schema.ts';
import { newJobId, stopJob, watchJob } from '../../device/jobs/jobs.ts';
import { startMeasurement } from '../../device/jobs/measure.ts';
import type { StoredFile } from '../../ledger/events/check.ts';
import { changedFiles } from '../../ledger/files.ts';
import { rulesOf } from '../definition/check.ts';
import { durationOf } from '../definition/criteria.ts';
import { FILES, type Measurement, readMeasurement, type StoredFolder } from '../evidence/evidence.ts';
import { EvidenceFolder } from '../evidence/folder.ts';
import type { Timeline } from '../judge/series/series.ts';
import { fetchCaptures } from '../measure/captures.ts';
import { jobFor } from '../measure/job.ts';
import { Recording } from '../measure/recording.ts';
import { type BoardRound, deploy, envFor, holderOf, notice } from '../measure/start.ts';
import { judgeWithBaseline } from './judge.ts';
import { hasRunEnough, INTERVALS, neededFramesOf, paceOf } from './pace.ts';
import { readResults, type Results } from './results.ts';
import { BASELINE_FOLDER, baselineCriterion, FIRST_FOLDER, storedFor } from './terms.ts';

export interface Timed {
  measurement: Measurement;
  timeline: Timeline;
  /** Its evidence, relative to the run's folder. */
  folder: string;
}

type Fetched = Pick<Measurement, 'baseline'> & { files: StoredFile[] };

const without = (problem: string): Fetched => ({ baseline: { problem }, files: [] });

/** The check, with time for a slower build to reach the same frames. */
function prolonged(check: Check): Check {
  const [durationMs, { timeoutMs }] = [durationOf(rulesOf(check)), check];
  // Only a timed workload is watched, and stopped once it has run enough.
  const times = check.same ? INTERVALS[durationMs === undefined ? 'usual' : 'most'] : 1;
  const longer = (ms: number | undefined): number | undefined => ms && Math.min(LONGEST_MS, ms * times);
  return { ...check, capture: [], durationMs: longer(durationMs), timeoutMs: longer(timeoutMs) };
}

/** Gives a test of whether the baseline has done all that the timed run did, or as much as it has time for. */
function watchProgress(runDir: string, timed: Timed, folder: string, recording: Recording): () => boolean {
  const { check, ending } = timed.measurement;
  const rules = rulesOf(check);
  const durationMs = durationOf(rules);
  if (!check.same || durationMs === undefined) return () => false;
  const { same } = check;
  const printedIn = (dir: string, timeline: Timeline, untilMs: number): Results =>
    readResults(same, { check, logFile: join(runDir, dir, FILES.log), timeline, captures: [], untilMs });
  const wanted = [...printedIn(timed.folder, timed.timeline, ending.atMs).streams];
  const { frames } = paceOf(rules, timed.timeline, ending.atMs);
  // A file cannot be seen until the end, and holds the frames that were finished during the stop too.
  const neededFrames = same.files ? (frames || Infinity) + 2 : frames;
  const leastMs = baselineCriterion(check) === undefined ? 0 : durationMs;
  return () => {
    const { timeline, startMs = Infinity } = recording;
    if (timeline.latestMs < startMs + leastMs) return false;
    const done = paceOf(rules, timeline, Infinity).frames;
    const intervals = (timeline.latestMs - startMs) / durationMs;
    if (hasRunEnough(intervals, done, { timed: frames, needed: neededFramesOf(rules) })) return true;
    if (done < neededFrames) return false;
    const { streams, loss } = printedIn(folder, timeline, Number.MAX_VALUE);
    const hasAll = wanted.every(([name, { kind, results }]) => {
      const found = streams.get(name)?.results;
      return found ? [...results.keys()].every((key) => found.has(key)) : kind === 'lines';
    });
    return hasAll || loss !== undefined;
  };
}

/** `place` is where the timed run's evidence is, within its round. With `durationMs` it runs that long and is not stopped. */
async function rerun(
  boardRound: BoardRound,
  check: Check,
  timed: Timed,
  place: string,
  durationMs?: number,
): Promise<StoredFile[]> {
  const { run, round, board, live, redial } = boardRound;
  const step = { of: '', index: 0, label: '', isBaseline: true };
  const old = { ...boardRound, round: { ...round, check, step, clean: false } };
  const job = newJobId();
  const { seed } = timed.measurement;
  const build = await boardRound.baselineBuild(check);
  await startMeasurement(board, {
    ...redial,
    id: job,
    isNew: true,
    holder: holderOf(boardRound),
    onWaiting: (holder) => live.show('waiting', holder),
    onNote: (text) => notice(boardRound, text),
    prepare: async (signal) =>
      jobFor(
        { ...prolonged(check), ...(durationMs && { durationMs }), env: envFor(check, board) },
        await deploy(old, build, signal),
        false,
        seed,
      ),
  });
  live.show(
    'comparing',
    place.endsWith(`/${FIRST_FOLDER}`)
      ? 'the baseline repeats its first run'
      : 'the baseline works through the same frames',
  );
  const folder = new EvidenceFolder(run.dir, round.round, `${place}/${BASELINE_FOLDER}`);
  const recording = new Recording(folder.log);
  const hasCaughtUp = watchProgress(run.dir, timed, folder.name, recording);
  let stopping: Promise<unknown> | undefined;
  // If the stop does not arrive, the board ends the job when its time is up.
  const stop = (): Promise<unknown> => (stopping ??= stopJob(board, job).catch(() => {}));
  const end = await watchJob(board, job, {
    ...redial,
    collects: true,
    onEvents(events) {
      recording.add(events);
      if (!stopping && !durationMs && hasCaughtUp()) void stop();
    },
  }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  // `after:` and `results:` follow only a run that ends by its own plan, and its length is known only now.
  if (stopping && end.kind === 'STOPPED' && (check.after ?? check.results)) {
    const tookMs = recording.timeline.latestMs - (recording.startMs ?? 0);
    return rerun(boardRound, check, timed, place, Math.max(1.1 * tookMs, durationOf(rulesOf(check)) ?? 0));
  }
  await fetchCaptures(boardRound, job, recording, folder);
  const digest = check.deploy === undefined ? null : build.digest;
  const measurement = { ...timed.measurement, job, digest, ...recording.finish(check, end) };
  return folder.seal(measurement, recording.timeline);
}

/** The copy lets this run be verified when the other is gone. */
function copyStored(fromRun: string, entry: StoredFolder, toRun: string, folder: string): StoredFile[] {
  return entry.files.flatMap((file) => {
    const name = posix.relative(entry.folder, file.path);
    if ([BASELINE_FOLDER, FIRST_FOLDER].some((nested) => name.startsWith(`${nested}/`))) return [];
    const path = posix.join(folder, name);
    mkdirSync(dirname(join(toRun, path)), { recursive: true });
    copyFileSync(join(fromRun, file.path), join(toRun, path));
    return { ...file, path };
  });
}

const hasRun = ({ ending, startMs, buildFailure }: Measurement): boolean =>
  buildFailure === undefined && (ending.kind === 'exited' ? ending.code === 0 : startMs !== undefined);

async function fetchBaseline(boardRound: BoardRound, timed: Timed): Promise<Fetched> {
  const { run, round, board, baseline } = boardRound;
  if (!round.hasBaseline) return { files: [] };
  if (!baseline) return without('It is not at hand after a resume. Run the check again.');
  if ('problem' in baseline) return without(baseline.problem);
  if (!hasRun(timed.measurement)) return without('The workload did not get far enough.');
  const stored = 'check' in baseline ? baseline.first : baseline;
  const entry = stored && storedFor(stored, board.id);
  const [problem] = entry ? await changedFiles(stored.runDir, entry.files) : [];
  if (problem !== undefined) return without(`Its evidence is not as moss stored it: ${problem}`);
  if ('check' in baseline)
    return { baseline: 'rerun', files: await rerun(boardRound, baseline.check, timed, board.id) };
  if (!entry) return without(`It was not measured on ${board.id}.`);
  return {
    baseline: 'stored',
    files: copyStored(baseline.runDir, entry, run.dir, `${timed.folder}/${BASELINE_FOLDER}`),
  };
}

/**
 * A setting that was changed on the board moves both builds' results alike. So the baseline also runs with the seed
 * of its first measurement, and must give what it gave then.
 */
async function fetchFirst(boardRound: BoardRound, timed: Timed): Promise<StoredFile[]> {
  const { run, board, baseline } = boardRound;
  if (!baseline || !('check' in baseline) || !baseline.first) return [];
  const entry = baseline.first.measured.find(({ device }) => device === board.id);
  if (!entry) return [];
  const {
    timeline,
    captures: _captures,
    rules: _rules,
    ...measurement
  } = readMeasurement(baseline.first.runDir, entry);
  if (!hasRun(measurement)) return [];
  const folder = `${timed.folder}/${FIRST_FOLDER}`;
  return [
    ...copyStored(baseline.first.runDir, entry, run.dir, folder),
    ...(await rerun(
      boardRound,
      baseline.check,
      { measurement, timeline, folder },
      `${board.id}/${FIRST_FOLDER}`,
    )),
  ];
}

/** Completes the timed run's evidence, and judges what was stored. */
export async function sealWithBaseline(
  boardRound: BoardRound,
  timed: Timed,
  folder: EvidenceFolder,
): Promise<ReturnType<typeof judgeWithBaseline> & { files: StoredFile[] }> {
  const { run, round } = boardRound;
  const { baseline, files: old } = await fetchBaseline(boardRound, timed);
  const files = [...(await folder.seal({ ...timed.measurement, baseline }, timed.timeline)), ...old];
  const judgement = judgeWithBaseline(run.dir, { folder: folder.name, files });
  if (judgement.same?.differing !== 0 || round.definedBy !== 'user' || judgement.verdict !== 'pass')
    return { ...judgement, files };
  files.push(...(await fetchFirst(boardRound, timed)));
  return { ...judgeWithBaseline(run.dir, { folder: folder.name, files }), files };
}
