// From a running job to a verdict with its evidence.
import { Exit, MossError } from '../../../shared/error.ts';
import { isMeasurement } from '../../../shared/parsers/format.ts';
import { recogniseFormat } from '../../../shared/parsers/parser.ts';
import { type JobEnd, stopJob, watchJob } from '../../device/jobs/jobs.ts';
import type { EntryOf } from '../../ledger/events.ts';
import { rulesOf } from '../definition/check.ts';
import { durationOf, planInterval, type Rules, RULES_VERSION } from '../definition/criteria.ts';
import { EvidenceFolder } from '../evidence/folder.ts';
import { EVIDENCE_FORMAT, judgeInputOf, judgeMeasurement, type Measurement } from '../evidence/evidence.ts';
import { afterHang } from '../hangs.ts';
import { watchBounds } from '../judge/early.ts';
import type { Ending } from '../judge/input.ts';
import { summarise } from '../judge/figures.ts';
import { resultBars } from '../judge/series/bars.ts';
import { notice, type BoardRound } from './start.ts';
import { fetchCaptures } from './captures.ts';
import { usesBaseline } from '../same/terms.ts';
import { Recording } from './recording.ts';
import { parserFailure } from '../judge/supplied-parser.ts';
import { forbiddenLine } from '../judge/steps.ts';
import { collectProfile } from '../profile/collect.ts';

const LEAST_FOR_MODEL_MS = 5000;
const HINT_EVERY_MS = 1000;

/** The verdict says this too, but only after `startup:` has run out. */
function watchFormat(boardRound: BoardRound, { timeline, log }: Recording): () => void {
  const rules = rulesOf(boardRound.round.check);
  let dueMs = planInterval(rules).startsOn.includes('workload') && !rules.parts ? HINT_EVERY_MS : Infinity;
  return () => {
    if (timeline.latestMs < dueMs || timeline.metrics('workload').some(isMeasurement)) return;
    dueMs = timeline.latestMs + HINT_EVERY_MS;
    const name = recogniseFormat(log.linesOf('workload').map(({ text }) => text));
    if (name === undefined || name === rules.parser.name) return;
    notice(boardRound, `No sample yet, but the workload prints the ${name} format. Try "parser: ${name}".`);
  };
}

/** A stop would also cut `after:` short, so what is printed while the board stops a workload must not cause one. */
function isSpoiltAlready(rules: Rules, { timeline, startMs = Infinity }: Recording): boolean {
  const durationMs = durationOf(rules);
  // Without a duration the end is not known here. Only the workload's own lines surely come before it.
  const ending: Ending =
    durationMs === undefined
      ? { kind: 'exited', atMs: -Infinity, code: 0 }
      : { kind: 'completed', atMs: startMs + durationMs };
  const untilMs = durationMs === undefined ? Infinity : ending.atMs;
  return (parserFailure(timeline, untilMs) ?? forbiddenLine(timeline, ending)) !== undefined;
}

async function record(boardRound: BoardRound, job: string, recording: Recording): Promise<JobEnd> {
  const { board, round, live, redial } = boardRound;
  const rules = rulesOf(round.check);
  const isBroken = watchBounds(rules, recording.timeline);
  const hintAtFormat = watchFormat(boardRound, recording);
  // A model needs a few seconds of figures and output to find the cause. A person asked only for the verdict.
  const leastMs = boardRound.run.record.kind === 'check' ? -Infinity : LEAST_FOR_MODEL_MS;
  const hasShownEnough = (): boolean => recording.timeline.latestMs - (recording.startMs ?? 0) >= leastMs;
  let stopping: Promise<unknown> | undefined;
  return watchJob(board, job, {
    ...redial,
    collects: true,
    onEvents(events) {
      recording.add(events);
      hintAtFormat();
      if (
        !stopping &&
        (isSpoiltAlready(rules, recording) ||
          (round.failFast && hasShownEnough() && isBroken(recording.startMs)))
      ) {
        // If the stop does not arrive, the job only takes its whole interval.
        stopping = stopJob(board, job, { signal: redial.signal }).catch(() => {});
      }
      live.follow(recording, stopping !== undefined);
    },
  }).catch((error: unknown) => {
    // The agent reports an unknown job as a usage error. Here it means that the board was wiped meanwhile.
    if (!(error instanceof MossError) || error.exitCode !== Exit.usage) throw error;
    throw new MossError(Exit.unproven, `${board.id} no longer has the records of job ${job}.`, {
      next: 'Run the check again.',
    });
  });
}

/** A leftover process may hold the camera, and distort the next measurement. */
function gateSurvivors({ run, board }: BoardRound, { survivors }: JobEnd): void {
  const reason = `Still running on ${board.id}, even after SIGKILL: ${survivors.join(', ')}.`;
  if (survivors.length === 0 || run.record.gates.some((gate) => gate.reason === reason)) return;
  run.append({ type: 'gate', gate: 'cleanup', kind: 'survivor', reason });
}

export async function collectFromBoard(
  boardRound: BoardRound,
  prepared: EntryOf<'measurement_prepared'>,
): Promise<void> {
  const { run } = boardRound;
  const { round, check, definedBy } = boardRound.round;
  const { device, job, digest, board, seed } = prepared;
  const folder = new EvidenceFolder(run.dir, round, device);
  const recording = new Recording(folder.log);
  // A board does not know what it is called here.
  const withId = (text: string): string =>
    text.replaceAll('moss device stop ID ', `moss device stop ${device} `);
  try {
    const end = await record(boardRound, job, recording);
    await fetchCaptures(boardRound, job, recording, folder);
    const measurement: Measurement = {
      version: EVIDENCE_FORMAT,
      rulesVersion: RULES_VERSION,
      device,
      job,
      check,
      definedBy,
      digest,
      board,
      seed,
      ...recording.finish(check, { ...end, reason: withId(end.reason) }),
    };
    for (const note of measurement.notes) notice(boardRound, withId(note));
    gateSurvivors(boardRound, end);
    const judgement = judgeMeasurement(measurement, recording.timeline);
    const profile = await collectProfile(boardRound, {
      measurement,
      judgement,
      file: recording.profiled,
      folder,
    });
    const timed = { measurement, timeline: recording.timeline, folder: folder.name };
    const compared = usesBaseline(check)
      ? await (await import('../same/rerun.ts')).sealWithBaseline(boardRound, timed, folder)
      : undefined;
    const files = compared?.files ?? (await folder.seal(measurement, recording.timeline));
    const { criteria, explanation } = compared ?? judgement;
    const { verdict, reason } = afterHang(run.entries, { round }, { ...(compared ?? judgement), device });
    const input = judgeInputOf(measurement, recording.timeline);
    const figures = summarise(input);
    const found = { verdict, reason, criteria, explanation, figures, profile, same: compared?.same, seed };
    const lost = measurement.ending.kind === 'lost' ? { isLost: true as const } : {};
    run.append({
      type: 'measurement_judged',
      round,
      device,
      ...found,
      ...lost,
      bars: resultBars(input),
      digest,
      folder: folder.name,
      files,
    });
  } catch (error) {
    folder.discard();
    throw error;
  }
}
