// Keeping a board for one person, giving it back, and seeing who has which.
import { setTimeout } from 'node:timers/promises';
import { Exit, messageOf, MossError, refuse } from '../../../shared/error.ts';
import { type Reservation, Sharing, type Standing } from '../../../shared/sharing.ts';
import { type DeviceResult, mapDevices } from '../../device/fleet/each.ts';
import { patiently } from '../../device/fleet/fleet.ts';
import { listJobs } from '../../device/jobs/jobs.ts';
import { thisPerson, thisVisitor } from '../../device/jobs/person.ts';
import type { Board } from '../../device/link/board.ts';
import { LinkError } from '../../device/link/transport.ts';
import { selectDevices } from '../../device/registry/select.ts';
import { heed, isOwn, lookAt, othersOf, reservedBy } from '../../device/sharing/standing.ts';
import { type DeviceContext, withBoard } from './board.ts';

export { thisVisitor };

const USUAL_RESERVATION_MS = 3_600_000;

const RETRY_MS = 2000;

export interface ReserveInput {
  /** One board; or labels, for any free board that carries them all. */
  device?: string;
  labels?: string[];
  forMs?: number;
  note?: string;
  /** Wait until a board is free. */
  wait?: boolean;
  /** Break somebody else's reservation. */
  force?: boolean;
}

export interface BoardStanding extends Standing {
  device: string;
  /** Somebody else's measurement that is running there. */
  measuring: string | null;
}

async function survey(board: Board, context: DeviceContext): Promise<BoardStanding> {
  const [standing, jobs] = await Promise.all([lookAt(board, context), listJobs(board, context)]);
  const { key } = thisPerson();
  const running = jobs.find((job) => job.isMeasurement && !job.end && job.startedBy?.key !== key);
  return { ...standing, device: board.id, measuring: running?.label ?? null };
}

function surveyAll(ids: string[], context: DeviceContext): Promise<DeviceResult<BoardStanding>[]> {
  const surveyOne = (id: string): Promise<BoardStanding> =>
    patiently(id, context, (bounded) => withBoard(id, bounded, (board) => survey(board, bounded)));
  return mapDevices(ids, surveyOne, context);
}

/** Without a device or labels, it is about every registered board. */
export async function listReservations(
  { device, labels }: Pick<ReserveInput, 'device' | 'labels'>,
  context: DeviceContext,
): Promise<DeviceResult<BoardStanding>[]> {
  return surveyAll(await selectDevices({ device, labels }, { fallback: 'all' }), context);
}

/** Your own first, so that reserving again extends; then idle boards, since a measurement runs to its end. */
const rankOf = ({ reservation, measuring }: BoardStanding): number =>
  isOwn(reservation) ? 0 : measuring === null ? 1 : 2;

/** The board decides who gets it, so of two people who race, one goes on to the next. Updates `found`. */
async function takeAny(
  found: DeviceResult<BoardStanding>[],
  { forMs = USUAL_RESERVATION_MS, note, force }: ReserveInput,
  context: DeviceContext,
): Promise<BoardStanding | undefined> {
  const candidates = found
    .flatMap((result) => (result.ok && (force || !othersOf(result.data.reservation)) ? result : []))
    .toSorted((a, b) => rankOf(a.data) - rankOf(b.data));
  for (const result of candidates) {
    const { id, data } = result;
    const request = { by: thisVisitor(), forMs, note, breaks: force ? data.reservation?.key : '' };
    try {
      const standing = await withBoard(id, context, (board) => board.call(Sharing.Take, request, context));
      result.data = { ...data, ...heed(id, standing, context) };
      if (isOwn(standing.reservation)) return result.data;
    } catch (error) {
      // After a lost link the board may have been taken, and the next would be a second one.
      if (!(error instanceof MossError) || error instanceof LinkError) throw error;
      found[found.indexOf(result)] = { id, ok: false, error };
    }
  }
  return undefined;
}

function obstacleOf(result: DeviceResult<BoardStanding>): string {
  if (!result.ok) return `${result.id} cannot be asked: ${messageOf(result.error)}`;
  return result.data.reservation ? reservedBy(result.id, result.data.reservation) : `${result.id} is free.`;
}

export async function reserve(input: ReserveInput, context: DeviceContext): Promise<BoardStanding> {
  const { device, labels = [], wait, force } = input;
  if (device === undefined && labels.length === 0) refuse('Name a device, or give --label.');
  if (device !== undefined && labels.length > 0) refuse('Name a device or give --label, not both.');
  if (force && device === undefined) refuse('--force breaks one reservation, so name the device.');
  let ids = await selectDevices({ device, labels });
  for (let said = ''; ; await setTimeout(RETRY_MS, undefined, { signal: context.signal })) {
    const found = await surveyAll(ids, context);
    const taken = await takeAny(found, input, context);
    if (taken) return taken;
    // A refused login that is tried again and again gets the account locked.
    ids = found.filter((one) => one.ok || one.error instanceof LinkError).map(({ id }) => id);
    const obstacles = found.map(obstacleOf).join('\n');
    if (!wait || ids.length === 0) {
      if (device !== undefined && found[0]?.ok === false) throw found[0].error;
      const head = device === undefined ? `No board labelled ${labels.join(' and ')} is free.\n` : '';
      const next = `Add --wait to get it once it is free${head ? '' : ', or --force to break that reservation'}.`;
      throw new MossError(Exit.device, head + obstacles, { next });
    }
    if (said !== obstacles) context.onProgress?.({ kind: 'notice', text: `${obstacles}\nWaiting.` });
    said = obstacles;
  }
}

/** Gives the reservation that has ended, if there was one. Somebody else's needs `force` or a person's yes. */
export function release(
  { device, force }: { device: string; force?: boolean },
  context: DeviceContext,
): Promise<{ device: string; ended: Reservation | null }> {
  const { prompt, signal } = context;
  return withBoard(device, context, async (board) => {
    const { id } = board;
    const other = othersOf((await lookAt(board, context)).reservation);
    const mayBreak =
      other &&
      (force || (await prompt?.confirm(`${reservedBy(id, other)} Break it, on the record?`, signal)));
    const request = { by: thisVisitor(), breaks: mayBreak ? other.key : '' };
    const { reservation, before } = heed(id, await board.call(Sharing.Release, request, context), context);
    if (!reservation) return { device: id, ended: before };
    return refuse(
      `${reservedBy(id, reservation)} Nothing was released.`,
      `To break it, on the record: moss device release ${id} --force`,
    );
  });
}
