import type { Usage } from '../../../shared/message.ts';
import { addUsage, NO_USAGE } from '../../ledger/fold.ts';
import type { RunRecord } from '../../ledger/record.ts';

export const GROUPINGS = ['day', 'week', 'model'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Group {
  key: string;
  runs: number;
  passed: number;
  failed: number;
  /** Ended otherwise, or not yet. */
  other: number;
  turns: number;
  durationMs: number;
  usage: Usage;
}

/** In the user's own time zone. */
export function localDay(date: Date): string {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** A week is named by its Monday. */
function keyOf({ model, startedAt }: RunRecord, by: Grouping): string {
  if (by === 'model') return model ?? 'none';
  const date = new Date(startedAt);
  if (by === 'week') date.setDate(date.getDate() - ((date.getDay() + 6) % 7));
  return localDay(date);
}

/** Groups come in the order of their first record. */
export function summarise(records: RunRecord[], by: Grouping): Group[] {
  const groups = new Map<string, Group>();
  for (const record of records) {
    const key = keyOf(record, by);
    const group = groups.get(key) ?? {
      key,
      runs: 0,
      passed: 0,
      failed: 0,
      other: 0,
      turns: 0,
      durationMs: 0,
      usage: NO_USAGE,
    };
    group.runs++;
    group[record.verdict === 'pass' ? 'passed' : record.verdict === 'fail' ? 'failed' : 'other']++;
    group.turns += record.turns;
    group.durationMs += record.durationMs;
    group.usage = addUsage(group.usage, record.usage);
    groups.set(key, group);
  }
  return [...groups.values()];
}
