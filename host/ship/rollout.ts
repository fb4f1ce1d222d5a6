// A shipment from wherever its log stands to its verdict: the canaries, and then the others side by side.
import { type BoardRound } from '../check/measure/start.ts';
import { measureBoard, type RoundControls } from '../check/measure/measure.ts';
import type { Build } from '../device/deploy/build.ts';
import { mapDevices } from '../device/fleet/each.ts';
import { entriesOf } from '../ledger/events.ts';
import type { Round } from '../ledger/events/check.ts';
import type { Shipment } from '../ledger/events/ship.ts';
import { resumeCommand } from '../ledger/fold.ts';
import { judged } from '../ledger/outcome.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { Run } from '../ledger/run.ts';
import { liveCheck } from './live-check.ts';
import { isFinal, isUnsettled, recordOf, shipmentIn, type ShipmentResult, trialOn } from './outcome.ts';
import { tryRelease } from './trial.ts';

export interface Rollout extends Pick<RoundControls, 'signal' | 'prompt' | 'patienceMs'> {
  run: Run;
  /** Its check has the secrets that the log's copy lacks. */
  shipment: Shipment;
  /** Throws unless the files are the build that passed. */
  build: () => Promise<Build>;
}

/** Each board goes on in the last round that names it. */
async function attendAll({ run, shipment, build, ...controls }: Rollout, devices: string[]): Promise<void> {
  const check = liveCheck(shipment);
  const attend = (boardRound: BoardRound): Promise<void> => tryRelease(boardRound, shipment);
  async function onBoard(device: string): Promise<void> {
    const logged = trialOn(run.entries, device)?.round;
    // With all of the shipment's boards, so that a notice names its board in the canary's round too.
    const round = logged && { ...logged, check, devices: shipment.devices };
    if (round) await measureBoard({ run, round, build }, device, { ...controls, attend });
  }
  const results = await mapDevices(devices, onBoard, {
    concurrency: shipment.concurrency,
    signal: controls.signal,
  });
  // Errors of a single board are in the log by now. Any error left concerns the whole run.
  for (const result of results) if (!result.ok) throw result.error;
}

async function tryAnew(rollout: Rollout, batch: string[]): Promise<void> {
  const { run, shipment } = rollout;
  const devices = batch.filter((device) => {
    const trial = trialOn(run.entries, device);
    return !trial || !(isFinal(trial) || isUnsettled(trial));
  });
  if (devices.length === 0) return;
  await rollout.build();
  const number = entriesOf(run.entries, 'round_started').length + 1;
  // A release that has missed for good should not stay in service for the rest of a long interval.
  const round: Round = {
    round: number,
    check: liveCheck(shipment),
    devices,
    definedBy: 'user',
    failFast: true,
  };
  run.append({ type: 'round_started', ...round });
  await attendAll(rollout, devices);
}

function nextAfter(
  { isOpen, next, verdict, boards, shipment }: ShipmentResult,
  record: RunRecord,
): string | undefined {
  if (isOpen) return resumeCommand(record);
  if (verdict === 'pass') return `moss device apps${boards.length === 1 ? ` ${boards[0]?.device}` : ''}`;
  const shipped = boards.filter(({ state }) => state === 'shipped').map(({ device }) => device);
  return shipped.length > 0
    ? `To take it back everywhere: moss device rollback ${shipped.join(',')} ${shipment.name}`
    : next;
}

function conclude(run: Run): RunRecord {
  const result = shipmentIn(run.entries);
  if (!result) throw new Error(`Run ${run.id} has tried no board.`);
  const { verdict, exitCode, reason, criteria, boards, isOpen } = result;
  const figures = boards.flatMap((board) => board.figures ?? []);
  run.append({ type: 'shipment_judged', shipment: recordOf(result), figures });
  run.append({ type: 'attempt_judged', verdict, criteria, reason });
  return run.end({
    ...judged(verdict, reason, nextAfter(result, run.record)),
    exitCode,
    ...(isOpen && verdict === 'inconclusive' && { status: 'incomplete' }),
  });
}

export async function rollOut(rollout: Rollout): Promise<RunRecord> {
  const { run, shipment } = rollout;
  const { devices, canary } = shipment;
  const canaries = (): ShipmentResult['boards'] => shipmentIn(run.entries)?.boards.slice(0, canary) ?? [];
  await attendAll(
    rollout,
    devices.filter((device) => isUnsettled(trialOn(run.entries, device))),
  );
  if (!canaries().some(({ verdict, isOpen }) => verdict !== 'pass' && !isOpen))
    await tryAnew(rollout, devices.slice(0, canary));
  if (canaries().every(({ verdict }) => verdict === 'pass')) await tryAnew(rollout, devices.slice(canary));
  return conclude(run);
}
