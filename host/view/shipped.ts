import type { ShippedBoard } from '../ledger/record.ts';

/** What a board has after a shipment, in a few words. */
export function describeShipped({ state, release }: Pick<ShippedBoard, 'state' | 'release'>): string {
  return {
    shipped: `shipped as release ${release}`,
    taken_back: release === null ? 'taken back; it had no release before' : `back at release ${release}`,
    untouched: 'left as it was',
    unknown: 'unknown; unless it was confirmed, the board goes back by itself',
  }[state];
}
