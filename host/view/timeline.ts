import { formatDuration } from '../../shared/duration.ts';
import type { Entry } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import { describe } from './events.ts';
import { oneLine } from './line.ts';
import { paint } from './colour.ts';

export function timelineLine(entry: Entry, { startedAt }: RunRecord): string | undefined {
  const text = describe(entry).line;
  if (text === undefined) return undefined;
  const time = paint('dim', formatDuration(Math.max(0, entry.at - startedAt)).padStart(7));
  return `${time}  ${paint(entry.type === 'phase' ? 'bold' : 'reset', oneLine(text))}`;
}
