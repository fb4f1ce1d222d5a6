// Every metric of a measurement, for a terminal.
import { figureTables } from '../check/judge/figures-text.ts';
import type { MetricFigures } from '../ledger/record.ts';
import { paint } from './colour.ts';
import { formatTable } from './table.ts';

/** `device` is given in a fleet. */
export function formatFigures(
  figures: readonly MetricFigures[],
  isBrief: boolean,
  device?: string,
): string[] {
  return figureTables(figures, isBrief).map(({ header, rows, more }, index) =>
    [
      ...(device !== undefined && index === 0 ? [paint('bold', `Figures of ${device}`)] : []),
      formatTable(header, rows),
      ...(more > 0 ? [paint('dim', `${more} more: moss runs show`)] : []),
    ].join('\n'),
  );
}
