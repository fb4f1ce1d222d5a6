// The course of a goal that looks for the best figure, as rows and as a plot for a terminal.
import { formatFigure } from '../check/definition/criterion-text.ts';
import { formatChange } from '../check/compare/text.ts';
import type { EntryOf } from '../ledger/events.ts';
import { type Cell, formatTable } from './table.ts';

const BAR_WIDTH = 24;
const EIGHTHS = ' ▏▎▍▌▋▊▉';

export type Weighed = EntryOf<'attempt_weighed'>;

export interface Point {
  /** 0 is the untouched build. */
  attempt: number;
  value: number | null;
  isKept: boolean;
  label: string;
}

export function pointsOf(weighed: readonly Weighed[]): Point[] {
  const value = weighed.at(-1)?.untouched ?? null;
  return [{ attempt: 0, value, isKept: true, label: 'untouched' }, ...weighed];
}

export const titleOf = ({ objective: { metric, better } }: Weighed): string =>
  `${metric}, ${better} is better`;

function barOf(share: number): string {
  const eighths = Math.round(share * BAR_WIDTH * 8);
  return ('█'.repeat(Math.floor(eighths / 8)) + EIGHTHS.charAt(eighths % 8)).trimEnd();
}

/** Bars stand on zero. Empty before the first attempt. */
export function formatSearch(weighed: readonly Weighed[]): string[] {
  const last = weighed.at(-1);
  if (!last) return [];
  const points = pointsOf(weighed);
  const longest = Math.max(...points.map(({ value }) => Math.abs(value ?? 0))) || 1;
  const rows = points.map(({ attempt, value, isKept, label }): Cell[] => [
    String(attempt),
    { text: barOf(Math.abs(value ?? 0) / longest), style: isKept && attempt > 0 ? 'green' : 'dim' },
    value === null ? '-' : formatFigure(value),
    value !== null && last.untouched && attempt > 0
      ? formatChange((value - last.untouched) / Math.abs(last.untouched))
      : '',
    isKept ? label : `put back: ${label}`,
  ]);
  return [formatTable(['Attempt', titleOf(last), '', '', ''], rows)];
}
