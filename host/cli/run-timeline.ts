import { formatDuration } from '../../shared/duration.ts';
import type { Entry } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import { describeEntry } from '../report/timeline.ts';
import { oneLine } from './conversation-view.ts';
import { paint } from './print.ts';

export function timelineLine(entry: Entry, { startedAt }: RunRecord): string | undefined {
  const text = describeEntry(entry);
  if (text === undefined) return undefined;
  const time = paint('dim', formatDuration(Math.max(0, entry.at - startedAt)).padStart(7));
  return `${time}  ${paint(entry.type === 'phase' ? 'bold' : 'reset', oneLine(text))}`;
}
