import { lastEntry } from '../ledger/events.ts';
import type { StoredRun } from '../ledger/store.ts';
import { formatTable } from '../view/table.ts';
import { formatCommit, formatTime } from './facts.ts';

/** What a run was asked to do, and with what. */
export function formatRunHead({ entries, record }: StoredRun): string {
  const set = lastEntry(entries, 'goal_set');
  const facts = {
    [record.kind]: record.goal,
    started: formatTime(record.startedAt),
    commit: record.commit && formatCommit(record.commit),
    shard: record.shard && `${record.shard.index}/${record.shard.count}`,
    merged: record.shards?.map(({ index, count, runId }) => `${index}/${count} ${runId}`).join(', '),
    parent: record.parentId,
    passed: record.shipment?.source,
    model: record.model,
    accept: record.acceptanceCommand,
    expect: set?.criteria.join('; '),
    devices: (
      set ??
      lastEntry(entries, 'shipment_planned') ??
      lastEntry(entries, 'round_started')
    )?.devices.join(', '),
    phase: record.verdict === null && lastEntry(entries, 'phase')?.phase,
  };
  return formatTable(
    [],
    Object.entries(facts).flatMap(([text, value]) => (value ? [[{ text, style: 'dim' }, value]] : [])),
  );
}
