// What every format says of a run.
import { formatDuration } from '../../shared/duration.ts';
import { cutMasked } from '../../shared/secrets.ts';
import { plural } from '../../shared/text.ts';
import type { Entry } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import { shownVerdict } from '../view/criteria.ts';
import { describe, type Section } from '../view/events.ts';
import type { Commit } from '../workspace/commit.ts';

export type Fact = [label: string, value: string];

const AUTHORITIES = {
  user: null,
  model: 'model: it wrote the acceptance itself',
  program: 'program: a verdict provider alone judged it',
};

/** The verdict; for a run that has none, how it stands. */
export function headlineOf(record: RunRecord): string {
  return (shownVerdict(record) ?? record.status).toUpperCase();
}

export function titleOf({ goal }: RunRecord): string {
  const [line = ''] = goal.trim().split('\n');
  return cutMasked(line, 120);
}

export function formatTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

export function formatCommit({ sha, dirty }: Commit): string {
  return `${sha.slice(0, 10)}${dirty ? ' with changes' : ''}`;
}

/** Leaves out what has no value. */
export function factsFrom(values: Record<string, string | false | null | undefined>): Fact[] {
  return Object.entries(values).flatMap(([label, value]): Fact[] => (value ? [[label, value]] : []));
}

export function factsOf(record: RunRecord): Fact[] {
  const { usage, turns, attempts, repairs } = record;
  return factsFrom({
    Run: `${record.runId} (${record.kind})`,
    Shard: record.shard && `${record.shard.index}/${record.shard.count}: only a part of the check`,
    Started: formatTime(record.startedAt),
    Commit: record.commit && formatCommit(record.commit),
    Took: formatDuration(record.durationMs),
    Acceptance: record.acceptanceCommand,
    Authority: record.authority && AUTHORITIES[record.authority],
    Supplied: record.gates.flatMap(({ kind, reason }) => (kind === 'supplied' ? reason : [])).join(' '),
    Survivors: record.gates.flatMap(({ kind, reason }) => (kind === 'survivor' ? reason : [])).join(' '),
    Shipped:
      record.shipment && `build ${record.shipment.digest}, which passed in run ${record.shipment.source}`,
    Model: record.model,
    Turns: turns > 0 && String(turns),
    Attempts: turns > 0 && attempts > 0 && `${attempts}, with ${plural(repairs, 'repair')}`,
    Tokens: turns > 0 && `${usage.inputTokens ?? 'unknown'} in, ${usage.outputTokens ?? 'unknown'} out`,
    Cost: turns > 0 && (usage.costUsd === null ? 'unknown' : `$${usage.costUsd.toFixed(4)}`),
    Next: record.next,
  });
}

export interface Step extends Section {
  /** Since the run started. */
  offsetMs: number;
}

/** What was said, done and judged, in order. A plain check has nothing to add to its verdict. */
export function stepsOf(record: RunRecord, entries: readonly Entry[]): Step[] {
  const actions = new Map<string, string>();
  return entries.flatMap((entry) => {
    if (entry.type === 'tool_started') actions.set(entry.callId, entry.actions.join(', ').slice(0, 200));
    const { section } = describe(entry);
    if (!section || (record.kind === 'check' && entry.type === 'attempt_judged')) return [];
    if (entry.type === 'tool_finished')
      section.title =
        `${section.title} ${actions.get(entry.callId) ?? ''}`.trim() + (entry.isError ? ' (failed)' : '');
    return { ...section, offsetMs: Math.max(0, entry.at - record.startedAt) };
  });
}
