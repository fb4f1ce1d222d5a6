// Reservations, as both sides call and word them.
import type { Intrusion__Output } from './generated/moss/board/v1/Intrusion.ts';
import type { Reservation__Output } from './generated/moss/board/v1/Reservation.ts';
import type { SharingDefinition } from './generated/moss/board/v1/Sharing.ts';
import type { Standing__Output } from './generated/moss/board/v1/Standing.ts';
import type { Visitor__Output } from './generated/moss/board/v1/Visitor.ts';
import { service } from './wire.ts';

export const Sharing = service<SharingDefinition>('Sharing');

export type Intrusion = Intrusion__Output;
export type Reservation = Reservation__Output;
export type Standing = Standing__Output;
export type Visitor = Visitor__Output;

type Clock = Pick<Visitor, 'dateMs' | 'utcOffsetMinutes'>;

/** `19:30` in the reader's time zone, with the date if that is not today. */
export function timeOfDay(dateMs: number, clock: Clock): string {
  const local = (ms: number): string => new Date(ms + clock.utcOffsetMinutes * 60_000).toJSON() ?? '';
  const [day, time] = [local(dateMs).slice(0, 10), local(dateMs).slice(11, 16)];
  return local(clock.dateMs).startsWith(day) ? time : `${day} ${time}`;
}

/** `ada@laptop until 19:30 (camera bring-up)`. */
export function describeReservation({ name, note, leftMs }: Reservation, clock: Clock): string {
  return `${name} until ${timeOfDay(clock.dateMs + leftMs, clock)}${note && ` (${note})`}`;
}

const DEEDS = { broke: 'broke', rebooted: 'rebooted the board during', cut_power: 'cut the power during' };

export function describeIntrusion({ kind, by, dateMs }: Intrusion, whose: string, clock: Clock): string {
  return `${by} ${DEEDS[kind]} ${whose} reservation at ${timeOfDay(dateMs, clock)}.`;
}
