// How a shipment ended on each board.
import { harmless } from '../../shared/text.ts';
import type { ShippedBoard } from '../ledger/record.ts';
import type { StoredRun } from '../ledger/store.ts';
import { shipmentIn } from '../ship/outcome.ts';
import { isShippable } from '../ship/pass.ts';
import { paint } from './colour.ts';
import { VERDICT_COLOURS } from './criteria.ts';
import { describeShipped } from './shipped.ts';
import { formatTable } from './table.ts';
import { formatRound } from './verdict.ts';

export function formatShipped(boards: ShippedBoard[]): string {
  return formatTable(
    ['Device', 'Result', 'Now'],
    boards.map((board) => [
      board.device,
      { text: board.verdict.toUpperCase(), style: VERDICT_COLOURS[board.verdict] },
      describeShipped(board),
    ]),
  );
}

/** The criteria of the boards that were measured, then every board's release. Undefined for any other run. */
export function formatShipment({ dir, entries }: StoredRun, isBrief = true): string | undefined {
  const result = shipmentIn(entries);
  if (!result) return undefined;
  const boards = result.boards.filter(({ evidence }) => evidence);
  const criteria = boards.flatMap((board) => board.criteria);
  const others = result.boards
    .filter(({ evidence, isHeldBack }) => !evidence && !isHeldBack)
    .map(({ device, reason, explanation }) => {
      const lines = [...(result.reason.includes(reason) ? [] : [reason]), ...explanation].map(harmless);
      return lines.length > 0 ? [paint('bold', device), ...lines].join('\n') : '';
    });
  return [formatRound(dir, { ...result, boards, criteria }, isBrief), ...others, formatShipped(result.boards)]
    .filter((text) => text !== '')
    .join('\n\n');
}

/** What follows a pass that can be shipped. It is no part of the record's `next`, which says what is still owed. */
export function shipHint(run: StoredRun): string | undefined {
  return isShippable(run) ? `To run this build as a service: moss ship ${run.id}` : undefined;
}
