// What a run's log amounts to as a conversation. Everything here is a pure fold over its entries.
import type { Message, ToolCall, ToolMessage } from '../../shared/message.ts';
import type { Entry, EntryOf } from '../ledger/events.ts';

/** The log without what was rewound. */
export function standing(entries: readonly Entry[]): Entry[] {
  const kept: Entry[] = [];
  for (let index = entries.length - 1; index >= 0; index--) {
    const entry = entries[index];
    if (entry?.type === 'rewound') index = entry.to;
    else if (entry) kept.push(entry);
  }
  return kept.reverse();
}

/** Calls finish in any order, and a provider wants their results in the order asked. */
function resultsOf(calls: ToolCall[], entries: readonly Entry[], from: number): ToolMessage[] {
  const outcomes = new Map<string, EntryOf<'tool_finished'>>();
  for (let index = from; outcomes.size < calls.length && index < entries.length; index++) {
    const entry = entries[index];
    if (entry?.type === 'turn') break;
    if (entry?.type === 'tool_finished') outcomes.set(entry.callId, entry);
  }
  return calls.flatMap(({ id, name }): ToolMessage[] => {
    const outcome = outcomes.get(id);
    if (!outcome) return [];
    const { text, images, isError } = outcome;
    return [{ role: 'tool', callId: id, name, text, isError, ...(images && { images }) }];
  });
}

/** The messages that the model is sent next. */
export function historyOf(entries: readonly Entry[]): Message[] {
  let messages: Message[] = [];
  const log = standing(entries);
  for (const [index, entry] of log.entries()) {
    if (entry.type === 'user_message') {
      const attached = entry.attachments?.flatMap(({ text }) => text || []) ?? [];
      const text = [entry.text, ...attached].join('\n\n');
      messages.push({ role: 'user', text, ...(entry.images && { images: entry.images }) });
    } else if (entry.type === 'turn') {
      messages.push(entry.message, ...resultsOf(entry.message.toolCalls, log, index + 1));
    } else if (entry.type === 'compacted') {
      messages = [{ role: 'user', text: entry.text }, ...messages.slice(messages.length - entry.kept)];
    }
  }
  return messages;
}

/** Every message, also those that a compaction took from the model's sight. */
export function transcriptOf(entries: readonly Entry[]): Message[] {
  return historyOf(standing(entries).filter((entry) => entry.type !== 'compacted'));
}

/** The model's last reply, and what has come of it. */
export interface LastTurn {
  turn: EntryOf<'turn'>;
  outcomes: EntryOf<'tool_finished'>[];
  /** The calls that have no outcome yet. */
  open: { call: ToolCall; started: boolean }[];
}

/** Undefined where a message has been sent since, or there has been no reply. */
export function lastTurn(entries: readonly Entry[]): LastTurn | undefined {
  const log = standing(entries);
  const index = log.findLastIndex((entry) => entry.type === 'turn' || entry.type === 'user_message');
  const turn = log[index];
  if (turn?.type !== 'turn') return undefined;
  const since = log.slice(index + 1);
  const outcomes = since.filter((entry) => entry.type === 'tool_finished');
  const open = turn.message.toolCalls
    .filter((call) => !outcomes.some((outcome) => outcome.callId === call.id))
    .map((call) => ({
      call,
      started: since.some((entry) => entry.type === 'tool_started' && entry.callId === call.id),
    }));
  return { turn, outcomes, open };
}

/** The input of the last `todo_write` call that was taken. */
export function todosOf(entries: readonly Entry[]): unknown {
  let offered: unknown;
  let taken: unknown;
  for (const entry of standing(entries)) {
    if (entry.type === 'tool_started' && entry.name === 'todo_write') offered = entry.input;
    if (entry.type === 'tool_finished' && entry.name === 'todo_write' && !entry.isError) taken = offered;
  }
  return taken;
}

/** What the user typed, oldest first. These are the points that a rewind can go back to. */
export function promptsOf(entries: readonly Entry[]): EntryOf<'user_message'>[] {
  return standing(entries)
    .filter((entry) => entry.type === 'user_message')
    .filter((entry) => entry.from === 'user');
}
