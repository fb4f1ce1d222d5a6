// What every format says of a run.
import { formatDuration } from '../../shared/duration.ts';
import { cutMasked } from '../../shared/secrets.ts';
import { plural } from '../../shared/text.ts';
import type { Entry } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';

export type Fact = [label: string, value: string];

const AUTHORITIES = {
  user: null,
  model: 'model: it wrote the acceptance itself',
  program: 'program: a verdict provider alone judged it',
};

/** The verdict; for a run that has none, how it stands. */
export function headlineOf({ verdict, status }: RunRecord): string {
  return (verdict ?? status).toUpperCase();
}

export function titleOf({ goal }: RunRecord): string {
  const [line = ''] = goal.trim().split('\n');
  return cutMasked(line, 120);
}

export function formatTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/** Leaves out what has no value. */
export function factsFrom(values: Record<string, string | false | null | undefined>): Fact[] {
  return Object.entries(values).flatMap(([label, value]): Fact[] => (value ? [[label, value]] : []));
}

export function factsOf(record: RunRecord): Fact[] {
  const { usage, turns, attempts, repairs } = record;
  return factsFrom({
    Run: `${record.runId} (${record.kind})`,
    Started: formatTime(record.startedAt),
    Took: formatDuration(record.durationMs),
    Acceptance: record.acceptanceCommand,
    Authority: record.authority && AUTHORITIES[record.authority],
    Supplied: record.gates.flatMap(({ kind, reason }) => (kind === 'supplied' ? reason : [])).join(' '),
    Survivors: record.gates.flatMap(({ kind, reason }) => (kind === 'survivor' ? reason : [])).join(' '),
    Model: record.model,
    Turns: turns > 0 && String(turns),
    Attempts: turns > 0 && attempts > 0 && `${attempts}, with ${plural(repairs, 'repair')}`,
    Tokens: turns > 0 && `${usage.inputTokens ?? 'unknown'} in, ${usage.outputTokens ?? 'unknown'} out`,
    Cost: turns > 0 && (usage.costUsd === null ? 'unknown' : `$${usage.costUsd.toFixed(4)}`),
    Next: record.next,
  });
}

export interface Step {
  /** Since the run started. */
  offsetMs: number;
  title: string;
  text: string;
  /** Tool output: long, and of less interest than what was said. */
  isDetail?: boolean;
}

function stepOf(entry: Entry, actions: ReadonlyMap<string, string>): Omit<Step, 'offsetMs'> | undefined {
  switch (entry.type) {
    case 'user_message':
      return { title: entry.from === 'user' ? 'User' : 'moss', text: entry.text };
    case 'turn':
      return entry.message.text.trim() === '' ? undefined : { title: 'Model', text: entry.message.text };
    case 'tool_finished': {
      const title =
        `${entry.name} ${actions.get(entry.callId) ?? ''}`.trim() + (entry.isError ? ' (failed)' : '');
      return { title, text: entry.diff ?? entry.text, isDetail: true };
    }
    case 'compacted':
      return { title: 'Summarised the conversation', text: entry.text, isDetail: true };
    case 'rewound':
      return { title: 'Rewound', text: 'The conversation went back to an earlier point.' };
    case 'sealed':
      return { title: 'Sealed', text: entry.summary.join('\n'), isDetail: true };
    case 'command_judged':
      return { title: `Acceptance: ${entry.command}`, text: entry.output || '(no output)', isDetail: true };
    case 'attempt_judged':
      return { title: `Judged: ${entry.verdict.toUpperCase()}`, text: entry.reason };
    case 'gate':
      return { title: `Gate ${entry.gate}: ${entry.kind}`, text: entry.reason };
    case 'notice':
      return { title: 'Note', text: entry.text };
    default:
      return undefined;
  }
}

/** What was said, done and judged, in order. A plain check has nothing to add to its verdict. */
export function stepsOf(record: RunRecord, entries: readonly Entry[]): Step[] {
  const actions = new Map<string, string>();
  return entries.flatMap((entry) => {
    if (entry.type === 'tool_started') actions.set(entry.callId, entry.actions.join(', ').slice(0, 200));
    const step =
      record.kind === 'check' && entry.type === 'attempt_judged' ? undefined : stepOf(entry, actions);
    return step ? [{ ...step, offsetMs: Math.max(0, entry.at - record.startedAt) }] : [];
  });
}
