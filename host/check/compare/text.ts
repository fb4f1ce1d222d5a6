// A comparison's figures as people read them.
import type { ComparedFigure } from '../../ledger/record.ts';

export function formatChange(change: number | null): string {
  if (change === null) return '-';
  const percent = Number((change * 100).toFixed(1));
  return `${percent > 0 ? '+' : ''}${percent}%`;
}

export const formatInterval = ({ low, high }: ComparedFigure): string =>
  low === null || high === null ? '-' : `${formatChange(low)} to ${formatChange(high)}`;

/** Such as `fps.mean +19% (+17% to +21%)`. */
export function describeChange(row: ComparedFigure, namesDevice = false): string {
  const { device, metric, baseline, observed, change, low } = row;
  const amount =
    change === null ? `from ${baseline ?? 'none'} to ${observed ?? 'none'}` : formatChange(change);
  return `${metric}${namesDevice ? ` on ${device}` : ''} ${amount}${low === null ? '' : ` (${formatInterval(row)})`}`;
}
