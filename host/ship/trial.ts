// One board's trial of a release: a check whose workload stays, if the host says so. See proto/services.proto.
import type { Shipment__Output } from '../../shared/generated/moss/board/v1/Shipment.ts';
import { Services } from '../../shared/service-wire.ts';
import { formatBytes } from '../../shared/size.ts';
import { collectFromBoard } from '../check/measure/collect.ts';
import { isOutOfReach } from '../check/measure/measure.ts';
import { type BoardRound, notice, startOnBoard, type Staging } from '../check/measure/start.ts';
import { progressOf } from '../check/round.ts';
import { converse } from '../device/deploy/upload.ts';
import { redialling, type RedialOptions } from '../device/jobs/redial.ts';
import { patienceMs } from '../device/link/link.ts';
import type { Shipment } from '../ledger/events/ship.ts';
import { trialOn } from './outcome.ts';

/** After Ctrl+C nobody wants to wait for a lost link, and the board goes back by itself. */
const LAST_TRY_MS = 5000;
/** How long a board waits for the verdict, in multiples of the link's time-out: two minutes, by default. */
const PROBATION = 12;

function staging(boardRound: BoardRound, { name: app, digest }: Shipment): Staging {
  const { run, board, live } = boardRound;
  return async (id, build, signal) => {
    const { outcome } = await converse(
      board,
      Services.Stage,
      { id, app, digest, run: run.id, probationMs: PROBATION * patienceMs() },
      build,
      {
        signal,
        onNote: (text) => notice(boardRound, text),
        onProgress: (progress) =>
          live.show(
            'deploying',
            progress.type === 'step'
              ? progress.text
              : `${formatBytes(progress.sentBytes)} of ${formatBytes(progress.totalBytes)}`,
          ),
      },
    );
    if (!outcome.synced) throw new Error(`${board.id} did not say that the release is laid out.`);
    return { cwd: outcome.synced.path, shipment: { app, id } };
  };
}

function ask(
  { board }: BoardRound,
  question: 'Inquire' | 'Confirm' | 'Revert',
  trial: { app: string; id: string },
  redial: RedialOptions,
): Promise<Shipment__Output> {
  return redialling(() => board.call(Services[question], trial, { signal: redial.signal }), redial);
}

/** Only the board's answer counts: it may have gone back before it heard, or have kept the release already. */
async function settle(
  boardRound: BoardRound,
  app: string,
  word: 'Confirm' | 'Revert',
  redial: RedialOptions,
): Promise<void> {
  const { run, round, board, live } = boardRound;
  const id = trialOn(run.entries, board.id)?.id;
  if (id === undefined) return;
  live.show('collecting', word === 'Confirm' ? 'keeping the release' : 'going back');
  const { stage, tried, reason, service, warnings } = await ask(boardRound, word, { app, id }, redial);
  const isKept = stage === 'CONFIRMED';
  if (!isKept && stage !== 'TAKEN_BACK' && word === 'Confirm')
    return settle(boardRound, app, 'Revert', redial);
  for (const warning of warnings) notice(boardRound, warning);
  if (service && service.state !== 'RUNNING' && !isKept)
    notice(boardRound, `The release from before is not running. ${service.detail}`.trim());
  const release = (isKept ? tried : service?.release)?.number ?? null;
  run.append({ type: 'trial_settled', round: round.round, device: board.id, isKept, release, reason });
}

/** A job that an earlier process did not start, or stopped, is left for a new trial. */
async function measure(boardRound: BoardRound, shipment: Shipment): Promise<void> {
  const { run, round, board, redial } = boardRound;
  const id = trialOn(run.entries, board.id)?.id;
  if (id === undefined) await startOnBoard({ ...boardRound, staging: staging(boardRound, shipment) });
  const { prepared, judged } = progressOf(run.entries, round.round, board.id);
  if (!prepared || judged) return;
  if (id !== undefined) {
    const { stage } = await ask(boardRound, 'Inquire', { app: shipment.name, id }, redial);
    if (stage === 'UNKNOWN' || stage === 'STAGED') return;
  }
  await collectFromBoard(boardRound, prepared);
}

/** Makes the trial, or brings the one that the log holds to its end. Anything but a PASS goes back. */
export async function tryRelease(boardRound: BoardRound, shipment: Shipment): Promise<void> {
  const { run, round, board, redial } = boardRound;
  const verdict = (): string | undefined => progressOf(run.entries, round.round, board.id).judged?.verdict;
  try {
    await measure(boardRound, shipment);
    await settle(boardRound, shipment.name, verdict() === 'pass' ? 'Confirm' : 'Revert', redial);
  } catch (error) {
    // If only the link is lost, the trial goes on, and a resume can still keep the release.
    if (redial.signal?.aborted || !isOutOfReach(error)) {
      // The job is about to be stopped, so its records will prove nothing.
      if (verdict() === undefined)
        run.append({ type: 'measurement_abandoned', round: round.round, device: board.id });
      await settle(boardRound, shipment.name, 'Revert', { patienceMs: LAST_TRY_MS }).catch(() =>
        notice(boardRound, `${board.id} could not be told to go back. It does so by itself.`),
      );
    }
    throw error;
  } finally {
    await board.close();
  }
}
