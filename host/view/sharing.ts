// Reservations, as a table and as JSON.
import { formatDuration } from '../../shared/duration.ts';
import { describeError, messageOf } from '../../shared/error.ts';
import {
  describeIntrusion,
  type Reservation,
  type Standing,
  timeOfDay,
  type Visitor,
} from '../../shared/sharing.ts';
import { harmless } from '../../shared/text.ts';
import type { DeviceResult } from '../device/fleet/each.ts';
import { type Cell, formatTable } from './table.ts';

type Found = DeviceResult<Standing & { measuring: string | null }>;

const SHOWN_INTRUSIONS = 3;

const holderOf = (reservation: Reservation, reader: Visitor): string =>
  `${reservation.name}${reservation.key === reader.key ? ' (you)' : ''}`;

export const endOf = ({ leftMs }: Reservation, reader: Visitor): string =>
  timeOfDay(reader.dateMs + leftMs, reader);

export function reservationJson(reservation: Reservation | null, reader: Visitor): object | null {
  if (!reservation) return null;
  const { name: holder, note, leftMs } = reservation;
  const until = new Date(reader.dateMs + leftMs).toJSON();
  return { holder, yours: reservation.key === reader.key, until, leftMs: Math.round(leftMs), note };
}

export function standingJson(result: Found, reader: Visitor): object {
  if (!result.ok) return { device: result.id, ok: false, error: describeError(result.error) };
  const { reservation, measuring, intrusions } = result.data;
  const history = intrusions.map(({ kind, by, holder, dateMs }) => ({
    kind,
    by,
    holder,
    at: new Date(dateMs).toJSON(),
  }));
  return {
    device: result.id,
    ok: true,
    reservation: reservationJson(reservation, reader),
    measuring,
    history,
  };
}

function rowOf(result: Found, reader: Visitor): Cell[] {
  if (!result.ok) return [result.id, { text: 'unknown', style: 'red' }, '', '', messageOf(result.error)];
  const { reservation, measuring } = result.data;
  const note = [reservation?.note, measuring && `measuring: ${measuring}`].filter(Boolean).join('; ');
  if (!reservation) return [result.id, { text: 'free', style: 'green' }, '', '', note];
  return [
    result.id,
    holderOf(reservation, reader),
    endOf(reservation, reader),
    formatDuration(reservation.leftMs),
    note,
  ];
}

export function reservationTable(results: Found[], reader: Visitor): string {
  const history = results.flatMap((result) =>
    (result.ok ? result.data.intrusions.slice(-SHOWN_INTRUSIONS) : []).map((one) =>
      harmless(`${result.id}: ${describeIntrusion(one, `${one.holder}'s`, reader)}`),
    ),
  );
  const table = formatTable(
    ['DEVICE', 'RESERVED BY', 'UNTIL', 'LEFT', 'NOTE'],
    results.map((result) => rowOf(result, reader)),
  );
  return [table, history.join('\n')].filter(Boolean).join('\n\n');
}
