// What happens to a board's reservation, as pure functions of its record.
import type { ReservationRecord__Output } from '../../shared/generated/moss/board/v1/ReservationRecord.ts';
import type { Intrusion, Visitor } from '../../shared/sharing.ts';

export type ReservationRecord = ReservationRecord__Output;
export type Moment = Pick<ReservationRecord, 'bootId' | 'uptimeMs'>;

const KEPT_INTRUSIONS = 50;

export const NO_RECORD: ReservationRecord = {
  version: 1,
  serial: 0,
  reservation: null,
  bootId: '',
  uptimeMs: 0,
  intrusions: [],
};

/** Only time that is known to have passed counts. How long the board was off is not known, so that does not. */
export function asOf(record: ReservationRecord, now: Moment): ReservationRecord {
  const isSameBoot = now.bootId === record.bootId && now.uptimeMs >= record.uptimeMs;
  const passedMs = now.uptimeMs - (isSameBoot ? record.uptimeMs : 0);
  const leftMs = (record.reservation?.leftMs ?? 0) - passedMs;
  const reservation = record.reservation && leftMs > 0 ? { ...record.reservation, leftMs } : null;
  return { ...record, ...now, reservation };
}

export function intruded(record: ReservationRecord, by: Visitor, kind: Intrusion['kind']): ReservationRecord {
  const { reservation } = record;
  if (!reservation || reservation.key === by.key) return record;
  const { name: holder, key: holderKey } = reservation;
  const intrusion = { kind, by: by.name, holder, holderKey, dateMs: by.dateMs, isTold: false };
  return { ...record, intrusions: [...record.intrusions, intrusion].slice(-KEPT_INTRUSIONS) };
}

export function released(record: ReservationRecord, by: Visitor, breaks: string): ReservationRecord {
  if (!record.reservation || ![by.key, breaks].includes(record.reservation.key)) return record;
  return { ...intruded(record, by, 'broke'), reservation: null };
}

/** Reserving again never shortens. */
export function taken(
  record: ReservationRecord,
  by: Visitor,
  { forMs, note, breaks }: { forMs: number; note: string; breaks: string },
): ReservationRecord {
  const own = record.reservation?.key === by.key ? record.reservation : undefined;
  const freed = released(record, by, breaks);
  if (freed.reservation) return record;
  const leftMs = Math.max(forMs, own?.leftMs ?? 0);
  return { ...freed, reservation: { name: by.name, key: by.key, note: note || (own?.note ?? ''), leftMs } };
}

export const untold = ({ intrusions }: ReservationRecord, by: Visitor): Intrusion[] =>
  intrusions.filter(({ holderKey, isTold }) => holderKey === by.key && !isTold);

export function told(record: ReservationRecord, by: Visitor): ReservationRecord {
  const news = untold(record, by);
  if (news.length === 0) return record;
  const intrusions = record.intrusions.map((one) => (news.includes(one) ? { ...one, isTold: true } : one));
  return { ...record, intrusions };
}
