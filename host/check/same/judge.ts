// The verdict on a measurement that is held against a baseline, from its folder alone. `runs verify` comes here too.
import { join } from 'node:path';
import { plural } from '../../../shared/text.ts';
import type { SameResults } from '../../ledger/record.ts';
import { durationOf } from '../definition/criteria.ts';
import {
  FILES,
  judgeMeasurement,
  readMeasurement,
  type StoredFolder,
  type StoredMeasurement,
} from '../evidence/evidence.ts';
import { judge, type Judgement, worstVerdict } from '../judge/judge.ts';
import { compareResults, type Sameness, type Side } from './compare.ts';
import { INTERVALS, neededFramesOf, paceOf } from './pace.ts';
import { readResults } from './results.ts';
import { BASELINE_FOLDER, FIRST_FOLDER, noteOnResults, type Same } from './terms.ts';

const FILE_LOST = /not captured|could not be captured|was not kept/;

/** `now` says how both runs are read. */
function sideOf(same: Same, now: StoredMeasurement, one: StoredMeasurement, folder: string): Side {
  const { ending, timeline, captures, notes } = one;
  const untilMs = ending.kind === 'exited' ? Infinity : ending.atMs;
  const printed = { check: now.check, logFile: join(folder, FILES.log), timeline, captures, untilMs };
  const { streams, loss } = readResults(same, printed);
  const lostFile = same.files && notes.find((note) => FILE_LOST.test(note));
  return {
    streams,
    loss: loss ?? (lostFile ? { atMs: Infinity, reason: lostFile } : undefined),
    // The timed run answers for all of its frames. The baseline vouches only for those whose results were kept.
    pace: paceOf(now.rules, timeline, one === now ? untilMs : Math.min(untilMs, loss?.atMs ?? Infinity)),
    isOver: ending.kind === 'exited' && ending.code === 0 && !ending.signal,
  };
}

function samenessOf(same: Same, now: StoredMeasurement, before: StoredMeasurement, folder: string): Sameness {
  const ranMs = before.ending.atMs - (before.startMs ?? Infinity);
  const hadItsTime =
    before.ending.kind === 'stopped' && ranMs >= INTERVALS.usual * (durationOf(now.rules) ?? Infinity);
  return compareResults(
    same,
    sideOf(same, now, now, folder),
    sideOf(same, now, before, join(folder, BASELINE_FOLDER)),
    {
      startMs: now.startMs ?? 0,
      neededFrames: neededFramesOf(now.rules),
      hasRunOn: now.baseline === 'rerun' && (before.ending.kind === 'completed' || hadItsTime),
    },
  );
}

/** Judges with each `baseline` in the criteria standing for the figure that the baseline gives for it. */
function judgeFigures(now: StoredMeasurement, before: StoredMeasurement | undefined): Judgement {
  if (!before || now.buildFailure !== undefined) return judgeMeasurement(now, now.timeline);
  const figures = judge({ ...before, rules: { ...before.rules, criteria: now.rules.criteria } }).criteria;
  const criteria = now.rules.criteria.map((criterion, index) =>
    criterion.isBaseline ? { ...criterion, value: figures[index]?.observed ?? NaN } : criterion,
  );
  return judge({ ...now, rules: { ...now.rules, criteria } });
}

function withSameness(judgement: Judgement, found: Omit<Sameness, 'same'>): Judgement {
  const verdict = worstVerdict([judgement.verdict, found.verdict]);
  if (found.verdict === 'pass') return judgement;
  // Other results outrank a figure that fell short: the figure is then of other work.
  const isDecisive = found.verdict === verdict && (verdict === 'fail' || judgement.verdict === 'pass');
  const explanation = [found.reason, ...found.explanation, ...judgement.explanation];
  return { ...judgement, verdict, reason: isDecisive ? found.reason : judgement.reason, explanation };
}

/** How the untouched build's results have changed since its first measurement, if they have. */
function driftIn(same: Same, runDir: string, stored: StoredFolder): Sameness | undefined {
  const folder = `${stored.folder}/${FIRST_FOLDER}`;
  if (!stored.files.some(({ path }) => path === `${folder}/${FILES.measurement}`)) return undefined;
  const first = readMeasurement(runDir, { ...stored, folder });
  const again = readMeasurement(runDir, { ...stored, folder: `${folder}/${BASELINE_FOLDER}` });
  const found = samenessOf(same, first, again, join(runDir, folder));
  if (found.verdict !== 'fail' || found.same.compared === 0) return undefined;
  const reason = `The untouched build no longer gives the results that it gave at the start, in ${plural(found.same.differing, 'place')}. Something outside the workspace has changed them, such as a file on the board.`;
  return { ...found, reason, explanation: [] };
}

export function judgeWithBaseline(runDir: string, stored: StoredFolder): Judgement & { same?: SameResults } {
  const now = readMeasurement(runDir, stored);
  const { baseline, check } = now;
  const before =
    typeof baseline === 'string'
      ? readMeasurement(runDir, { ...stored, folder: `${stored.folder}/${BASELINE_FOLDER}` })
      : undefined;
  const judgement = judgeFigures(now, before);
  const problem =
    typeof baseline === 'object'
      ? baseline.problem
      : before?.buildFailure && `The baseline: ${before.buildFailure}`;
  if (problem) {
    const reason = `Nothing was compared with the baseline. ${problem}`;
    return withSameness(judgement, { verdict: 'inconclusive', reason, explanation: [] });
  }
  const found =
    check.same &&
    before &&
    (driftIn(check.same, runDir, stored) ?? samenessOf(check.same, now, before, join(runDir, stored.folder)));
  const whole = { ...(found ? withSameness(judgement, found) : judgement), same: found?.same };
  return whole.verdict === 'pass'
    ? { ...whole, reason: whole.reason + noteOnResults(check, [whole]) }
    : whole;
}
