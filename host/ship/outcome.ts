// What a shipment amounts to: a fold over its log. The live run, the views and `runs verify` all come through here.
import { Exit, type ExitCode } from '../../shared/error.ts';
import {
  type BoardProgress,
  type BoardResult,
  progressOf,
  resultOf,
  type RoundResult,
} from '../check/round.ts';
import { worstVerdict } from '../check/judge/judge.ts';
import { entriesOf, type Entry, type EntryOf, lastEntry } from '../ledger/events.ts';
import type { Round } from '../ledger/events/check.ts';
import type { Shipment } from '../ledger/events/ship.ts';
import type { ShipmentRecord, ShippedBoard } from '../ledger/record.ts';

/** How far a board's last trial has come. */
export interface Trial extends BoardProgress {
  round: Round;
  /** The job's, which the board knows the trial by too. Absent until the files are there. */
  id?: string;
  settled?: EntryOf<'trial_settled'>;
}

export interface ShipmentBoard extends BoardResult, ShippedBoard {
  /** It is owed a verdict, or a word on its verdict, so a resume goes on with it. */
  isOpen: boolean;
  /** A canary did not pass, so its turn never came. */
  isHeldBack: boolean;
}

export interface ShipmentResult extends RoundResult {
  shipment: Shipment;
  boards: ShipmentBoard[];
  /** A resume could take it further. */
  isOpen: boolean;
}

/** The exit code is the first of these that any board has. */
const RANKED: ExitCode[] = [Exit.failed, Exit.usage, Exit.config, Exit.device, Exit.unproven];

export function trialOn(entries: readonly Entry[], device: string): Trial | undefined {
  const round = entriesOf(entries, 'round_started').findLast(({ devices }) => devices.includes(device));
  if (!round) return undefined;
  const isOwn = (entry: { round: number; device: string }): boolean =>
    entry.round === round.round && entry.device === device;
  return {
    round,
    id: entriesOf(entries, 'measurement_prepared').findLast(isOwn)?.job,
    settled: entriesOf(entries, 'trial_settled').findLast(isOwn),
    ...progressOf(entries, round.round, device),
  };
}

/** A trial that ended through no fault of the release, as at a reboot or Ctrl+C, may be made again. */
export function isFinal({ settled, judged: evidence }: Trial): boolean {
  if (!settled) return false;
  if (settled.isKept) return true;
  return evidence?.verdict === 'fail' || (evidence?.verdict === 'inconclusive' && !evidence.isLost);
}

export const isUnsettled = (trial: Trial | undefined): boolean => trial?.id !== undefined && !trial.settled;

function stateOf({ id, settled }: Trial): ShippedBoard['state'] {
  if (settled) return settled.isKept ? 'shipped' : 'taken_back';
  return id === undefined ? 'untouched' : 'unknown';
}

/** A board passes only if its service met the criteria, and the board then kept that release. */
function verdictOf(measured: BoardResult, { settled, failed }: Trial): Partial<BoardResult> {
  if (measured.verdict !== 'pass' || settled?.isKept) return {};
  const reason =
    `The criteria held, but the release was not kept. ${settled?.reason || (failed?.reason ?? '')}`.trim();
  return { verdict: 'inconclusive', exitCode: failed?.exitCode ?? Exit.unproven, reason };
}

function boardOf(
  entries: readonly Entry[],
  trial: Trial,
  device: string,
  isHeldBack: boolean,
): ShipmentBoard[] {
  const { boards } = resultOf(entries, {
    ...trial.round,
    devices: [device],
    canary: isHeldBack ? 0 : undefined,
  });
  const release = trial.settled?.release ?? null;
  return boards.map((board) => ({
    ...board,
    ...verdictOf(board, trial),
    state: stateOf(trial),
    release,
    isOpen: !isFinal(trial),
    isHeldBack,
  }));
}

function reasonFor({ name }: Shipment, boards: ShipmentBoard[], decisive: ShipmentBoard | undefined): string {
  const where = boards.length === 1 ? boards[0]?.device : `all ${boards.length} boards`;
  if (!decisive) return `${name} is running on ${where}.`;
  if (boards.length === 1) return decisive.reason;
  const count = boards.filter(({ verdict }) => verdict === 'pass').length;
  return `Shipped to ${count} of ${boards.length} boards. ${decisive.device}: ${decisive.reason}`;
}

/** Undefined for any other run, and for a shipment that has not begun. */
export function shipmentIn(entries: readonly Entry[]): ShipmentResult | undefined {
  const [shipment, round] = [lastEntry(entries, 'shipment_planned'), lastEntry(entries, 'round_started')];
  if (!shipment || !round) return undefined;
  const { devices, canary, digest } = shipment;
  const boardsOf = (ids: string[], isHeldBack: boolean): ShipmentBoard[] =>
    ids.flatMap((device) => boardOf(entries, trialOn(entries, device) ?? { round }, device, isHeldBack));
  const canaries = boardsOf(devices.slice(0, canary), false);
  const bad = canaries.filter(({ verdict }) => verdict !== 'pass');
  const boards = [...canaries, ...boardsOf(devices.slice(canary), bad.length > 0)];
  const decisive =
    RANKED.flatMap((code) => boards.filter(({ exitCode }) => exitCode === code))[0] ??
    boards.find(({ verdict }) => verdict !== 'pass');
  const isStopped = bad.some(({ isOpen }) => !isOpen);
  return {
    shipment,
    round: { ...round, devices },
    verdict: worstVerdict(boards.map(({ verdict }) => verdict)),
    exitCode: decisive?.exitCode ?? Exit.ok,
    reason: reasonFor(shipment, boards, decisive),
    next: decisive?.next,
    criteria: boards.flatMap(({ criteria }) => criteria),
    boards,
    digest,
    isOpen: boards.some(({ isOpen, state }) => (isStopped ? state === 'unknown' : isOpen)),
  };
}

export function recordOf({ shipment: { source, name, digest }, boards }: ShipmentResult): ShipmentRecord {
  const brief = boards.map(({ device, verdict, reason, state, release }) => ({
    device,
    verdict,
    reason,
    state,
    release,
  }));
  return { source, name, digest, boards: brief };
}
