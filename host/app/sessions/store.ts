// A saved conversation is a run of kind `chat`.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { lastEntry, type Entry, type LedgerEvent, entriesOf } from '../../ledger/events.ts';
import { NO_USAGE } from '../../ledger/fold.ts';
import { LOG_FILE } from '../../ledger/log.ts';
import type { RunKind, RunStatus } from '../../ledger/record.ts';
import { Run } from '../../ledger/run.ts';
import { findRun, runIds, runsFolder, storedRuns, type StoredRun } from '../../ledger/store.ts';
import { pruneCheckpoints } from '../../conversation/checkpoint/prune.ts';
import { promptsOf, standing, transcriptOf } from '../../conversation/history.ts';

export interface Session {
  id: string;
  /** The first prompt. */
  title: string;
  model: string | null;
  status: RunStatus;
  prompts: number;
  startedAt: number;
  updatedAt: number;
}

function describeSession({ id, record, entries }: StoredRun): Session {
  return {
    id,
    title: record.goal,
    model: record.model,
    status: record.status,
    prompts: promptsOf(entries).length,
    startedAt: record.startedAt,
    updatedAt: entries.at(-1)?.at ?? record.startedAt,
  };
}

type OnUnreadable = (error: MossError) => void;

/** The last used first. */
export function listSessions(workspace: string, onUnreadable?: OnUnreadable): Session[] {
  return Array.from(storedRuns(workspace, { kind: ['chat'] }, onUnreadable), describeSession).sort(
    (a, b) => b.updatedAt - a.updatedAt,
  );
}

/** Of the runs that the user began, the one whose log was written last. */
export function lastUsed(workspace: string, kinds: RunKind[]): StoredRun | undefined {
  const logs = runIds(workspace).flatMap((id) => {
    const stat = statSync(join(runsFolder(workspace), id, LOG_FILE), { throwIfNoEntry: false });
    return stat ? { id, writtenAt: stat.mtimeMs } : [];
  });
  for (const { id } of logs.sort((a, b) => b.writtenAt - a.writtenAt)) {
    const run = findRun(workspace, id);
    if (kinds.includes(run.record.kind) && run.record.parentId === null) return run;
  }
  return undefined;
}

/** `reference` is an id, a part of one, or `latest` for the one that was used last. */
export function findSession(workspace: string, reference = 'latest'): StoredRun {
  // An unset variable in a script would fit every id.
  if (reference.trim() === '') refuse('The id is empty.', 'moss sessions');
  const run =
    reference.trim().toLowerCase() === 'latest'
      ? lastUsed(workspace, ['chat'])
      : findRun(workspace, reference);
  if (!run) refuse(`${workspace} has no conversation yet.`, 'moss -p "your question"');
  if (run.record.kind === 'chat') return run;
  refuse(`Run ${run.id} is a ${run.record.kind}, not a conversation.`, `moss runs show ${run.id}`);
}

const EXCERPT_LEAD = 30;
const EXCERPT_LENGTH = 90;

/** The conversations that hold every word, in any letter case, each with the place of the first. */
export function searchSessions(
  workspace: string,
  query: string,
  onUnreadable?: OnUnreadable,
): (Session & { excerpt: string })[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const [first] = words;
  if (first === undefined) refuse('There is nothing to search for.');
  const found = Array.from(storedRuns(workspace, { kind: ['chat'] }, onUnreadable), (run) => {
    const text = transcriptOf(run.entries)
      .flatMap((message) => [
        message.text,
        ...(message.role === 'assistant' ? message.toolCalls.map((call) => call.arguments) : []),
      ])
      .join(' ');
    const lower = text.toLowerCase();
    if (!words.every((word) => lower.includes(word))) return [];
    const from = Math.max(0, lower.indexOf(first) - EXCERPT_LEAD);
    return {
      ...describeSession(run),
      excerpt: text.slice(from, from + EXCERPT_LENGTH).replaceAll(/\s+/g, ' '),
    };
  });
  return found.flat().sort((a, b) => b.updatedAt - a.updatedAt);
}

/** Starts a conversation from messages that were exchanged elsewhere, and returns its id. */
export function seedSession(
  workspace: string,
  start: { goal: string; model?: string },
  events: LedgerEvent[],
  reason: string,
): string {
  const run = Run.start(workspace, { kind: 'chat', ...start });
  // Usage is cleared, since the original conversation already counted those tokens.
  for (const event of events) run.append(event.type === 'turn' ? { ...event, usage: NO_USAGE } : event);
  const next = `moss --resume ${run.id}`;
  run.end({ status: 'interrupted', verdict: null, exitCode: Exit.interrupted, reason, next });
  return run.id;
}

const FORKED = new Set<Entry['type']>([
  'checks_found',
  'user_message',
  'turn',
  'tool_started',
  'tool_finished',
  'compacted',
  'checkpoint',
]);

/** Such as `Fork 2: the first prompt`. The mark comes first, since lists cut a title's end. */
function titleOfCopy(workspace: string, kind: string, subject: string): string {
  const taken = new Set(listSessions(workspace, () => {}).map(({ title }) => title));
  for (let count = 1; ; count++) {
    const mark = count === 1 ? kind : `${kind} ${count}`;
    const title = `${mark}: ${subject.replace(/^(Fork|Tangent)( \d+)?: /, '')}`;
    if (!taken.has(title)) return title;
  }
}

export function forkSession(
  workspace: string,
  { id, record, entries }: StoredRun,
  kind: 'Fork' | 'Tangent' = 'Fork',
  subject = record.goal,
): string {
  const events = standing(entries).filter((entry) => FORKED.has(entry.type));
  const limits = lastEntry(entries, 'limits_set');
  return seedSession(
    workspace,
    { goal: titleOfCopy(workspace, kind, subject), model: record.model ?? undefined },
    limits ? [...events, limits] : events,
    `Forked from ${id}.`,
  );
}

export function deleteSession(workspace: string, { id, dir, entries }: StoredRun): { lanes: number } {
  // Taking the run fails while another process has it.
  Run.resume(workspace, id).close();
  rmSync(dir, { recursive: true });
  pruneCheckpoints(workspace);
  // Its lanes are runs of their own, and stay.
  return { lanes: entriesOf(entries, 'child_enrolled').length };
}
