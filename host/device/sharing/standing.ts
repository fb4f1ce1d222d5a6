// Asking a board who has it. Every answer is remembered, and its news is passed on.
import { describeReservation, type Reservation, Sharing, type Standing } from '../../../shared/sharing.ts';
import { harmless } from '../../../shared/text.ts';
import type { WatchOptions } from '../jobs/jobs.ts';
import { thisVisitor } from '../jobs/person.ts';
import { redialling, type RedialOptions } from '../jobs/redial.ts';
import type { Board, CallOptions } from '../link/board.ts';
import { remember } from './seen.ts';

export interface SharingOptions extends CallOptions {
  /** Gets what others did to this person's reservation. Without it the board keeps that for later. */
  warn?: (text: string) => void;
}

export const isOwn = (reservation: Reservation | null): boolean => reservation?.key === thisVisitor().key;

export const othersOf = (reservation: Reservation | null): Reservation | null =>
  !reservation || isOwn(reservation) ? null : reservation;

export const reservedBy = (id: string, reservation: Reservation): string =>
  harmless(`${id} is reserved by ${describeReservation(reservation, thisVisitor())}.`);

export function heed(id: string, standing: Standing, { warn }: SharingOptions): Standing {
  for (const text of standing.news) warn?.(harmless(`${id}: ${text}`));
  remember(id, standing.reservation);
  return standing;
}

export async function lookAt(board: Board, options: SharingOptions): Promise<Standing> {
  const by = options.warn && thisVisitor();
  return heed(board.id, await board.call(Sharing.Look, { by }, options), options);
}

function warnOf(id: string, standing: Standing | undefined, { warn }: SharingOptions): void {
  const other = othersOf(standing?.reservation ?? null);
  if (other) warn?.(`${reservedBy(id, other)} This may disturb their work.`);
}

/** Never rejects: the work that it goes with reports a board that is out of reach. */
export async function warnIfReserved(board: Board, options: SharingOptions): Promise<void> {
  warnOf(board.id, await lookAt(board, options).catch(() => undefined), options);
}

/** The same, as a part of the call that follows a job. */
export function lookInPassing({ id }: Board, options: SharingOptions): WatchOptions['look'] {
  return {
    by: options.warn && thisVisitor(),
    onStanding: (standing) => warnOf(id, heed(id, standing, options), options),
  };
}

/** Follows the board's reservation over any lost link, until `isEnough` says so. */
export function followReservation(
  board: Board,
  options: SharingOptions & RedialOptions,
  isEnough: (reservation: Reservation | null) => boolean,
): Promise<void> {
  return redialling(async (reached) => {
    const by = options.warn && thisVisitor();
    for await (const standing of board.stream(Sharing.Follow, { by }, options)) {
      reached();
      if (isEnough(heed(board.id, standing, options).reservation)) return;
    }
  }, options);
}

/** For work that takes no turn at the board's lock, where the agent would have it wait. */
export function awaitAdmission(board: Board, options: Required<SharingOptions>): Promise<void> {
  return followReservation(board, options, (reservation) => {
    const other = othersOf(reservation);
    if (other) options.warn(`${reservedBy(board.id, other)} Waiting.`);
    return !other;
  });
}
