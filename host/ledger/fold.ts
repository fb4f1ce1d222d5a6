import { Exit } from '../../shared/error.ts';
import type { Usage } from '../../shared/message.ts';
import type { Entry, EntryOf } from './events.ts';
import type { RunRecord, SameResults } from './record.ts';

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, costUsd: 0 };

const sum = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);

/** A total with an unknown part is unknown. */
export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: sum(a.inputTokens, b.inputTokens),
    outputTokens: sum(a.outputTokens, b.outputTokens),
    cacheReadTokens: sum(a.cacheReadTokens, b.cacheReadTokens),
    costUsd: sum(a.costUsd, b.costUsd),
  };
}

function addSame(a: RunRecord['same'], b: SameResults | undefined): RunRecord['same'] {
  if (!a || !b) return a ?? b ?? null;
  return { compared: a.compared + b.compared, of: a.of + b.of, differing: a.differing + b.differing };
}

const OPEN = {
  status: 'running',
  verdict: null,
  exitCode: null,
  endedAt: null,
  reason: '',
  next: null,
} as const;

function begin(runId: string, start: EntryOf<'run_started'>): RunRecord {
  return {
    version: 1,
    runId,
    parentId: start.parentId ?? null,
    kind: start.kind,
    ...OPEN,
    authority: start.authority ?? null,
    startedAt: start.at,
    durationMs: 0,
    goal: start.goal,
    commit: start.commit ?? null,
    model: start.model ?? null,
    acceptanceCommand: start.acceptanceCommand ?? null,
    attempts: 0,
    repairs: 0,
    failures: 0,
    turns: 0,
    criteria: [],
    figures: [],
    gates: [],
    same: null,
    changes: null,
    comparison: [],
    variants: [],
    profile: null,
    usage: NO_USAGE,
  };
}

function changeBy(entry: Entry, record: RunRecord): Partial<RunRecord> {
  switch (entry.type) {
    case 'run_resumed':
      return OPEN;
    case 'turn':
      return { turns: record.turns + 1, model: entry.model, usage: addUsage(record.usage, entry.usage) };
    case 'spent':
      return { usage: addUsage(record.usage, entry.usage) };
    case 'phase':
      return { repairs: record.repairs + Number(entry.phase === 'repairing') };
    case 'attempt_judged':
      if (entry.isConfirmation) return { criteria: entry.criteria };
      return {
        attempts: record.attempts + 1,
        failures: record.failures + Number(entry.verdict !== 'pass'),
        criteria: entry.criteria,
      };
    case 'round_started':
      return {
        figures: [],
        same: entry.step?.isBaseline ? record.same : null,
        profile: entry.profile ? [] : null,
      };
    case 'measurement_judged': {
      const figures = [...record.figures, ...(entry.figures ?? [])];
      const same = addSame(record.same, entry.same);
      if (!entry.profile) return { figures, same };
      const rows = [...(record.profile ?? []), ...entry.profile.functions];
      return { figures, same, profile: rows.toSorted((a, b) => b.share - a.share) };
    }
    case 'comparison_judged':
      return { comparison: entry.rows };
    case 'plan_judged':
      return { variants: entry.variants, figures: entry.figures, profile: entry.profile };
    case 'shard_planned':
      return { shard: { index: entry.index, count: entry.count } };
    case 'shards_merged':
      return { shards: entry.shards };
    case 'shipment_planned':
      return { shipment: { source: entry.source, name: entry.name, digest: entry.digest, boards: [] } };
    case 'shipment_judged':
      return { shipment: entry.shipment, figures: entry.figures };
    case 'changes_listed':
      return { changes: entry.changes };
    case 'plan_set':
      return { steps: entry.steps };
    case 'step_changed':
      return { steps: record.steps?.map((step) => (step.id === entry.step.id ? entry.step : step)) };
    case 'gate': {
      const { type: _type, at: _at, ...gate } = entry;
      return { gates: [...record.gates, gate] };
    }
    case 'run_ended': {
      const { status, verdict, exitCode, reason, next = null, authority = record.authority } = entry;
      return { status, verdict, exitCode, reason, next, authority, endedAt: entry.at };
    }
    default:
      return {};
  }
}

/** The record that a log amounts to, or undefined if it does not begin with a start. */
export function foldRecord(runId: string, entries: readonly Entry[]): RunRecord | undefined {
  const [start] = entries;
  if (start?.type !== 'run_started') return undefined;
  const record = begin(runId, start);
  let previous = start.at;
  for (const entry of entries) {
    if (entry.type !== 'run_resumed') record.durationMs += Math.max(0, entry.at - previous);
    previous = entry.at;
    Object.assign(record, changeBy(entry, record));
  }
  return record;
}

export function resumeCommand({ kind, runId }: Pick<RunRecord, 'kind' | 'runId'>): string {
  if (kind === 'review' || kind === 'evolve') return `moss ${kind}`;
  if (kind === 'ship') return `moss resume ${runId}`;
  return kind === 'chat' ? `moss --resume ${runId}` : `moss task resume ${runId}`;
}

/** The record to show for a run that has not ended and has no process. */
export function abandoned(record: RunRecord): RunRecord {
  return {
    ...record,
    status: 'interrupted',
    exitCode: Exit.interrupted,
    reason: 'No process is working on this run, and it has no verdict yet.',
    next: resumeCommand(record),
    ...(record.steps && {
      steps: record.steps.map((step) => (step.state === 'running' ? { ...step, state: 'waiting' } : step)),
    }),
  };
}
