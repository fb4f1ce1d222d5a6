// The only place where history that was sent is rewritten.
import type { Message } from '../../shared/message.ts';
import type { Entry } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';
import { isContextOverflow } from '../model/failure.ts';
import { tokensIn } from '../model/limits.ts';
import type { Model } from '../model/model.ts';
import { historyOf, promptsOf, standing, todosOf } from './history.ts';
import type { Hooks } from './hooks.ts';
import { shorten } from './output.ts';
import { noteRetry } from './retries.ts';

const IMAGE_TOKENS = 1500;
const LONGEST_IN_TRANSCRIPT = 6000;
/** The last may be no more than "go on". */
const LATEST_PROMPTS = 5;
const SMALLEST_WINDOW = 2000;

/** Shares of the window: the last messages that stay as they are, each prompt that is quoted, the transcript. */
const KEPT = 0.15;
const QUOTED = 0.08;
const SUMMARISED = 0.6;

const SUMMARISER =
  'You write the hand-over note for a coding agent whose context is full. From the transcript, summarise: what the user wants and has ruled out; what was found and decided; the files changed; what was run and what it showed, with exact names, errors and figures; what failed; and what is left to do. Never call something verified unless a command showed it. Write only the note, in under 800 words.';

function tokensOf(messages: Message[]): number {
  return messages.reduce((sum, message) => {
    if (message.role !== 'assistant')
      return sum + tokensIn(message.text) + IMAGE_TOKENS * (message.images?.length ?? 0);
    const { text, reasoning = '', toolCalls } = message;
    return sum + tokensIn(text + reasoning + toolCalls.map((call) => call.arguments).join(''));
  }, 0);
}

/** The size of the next request: the provider's last count where there is one, and an estimate of the rest. */
export function contextTokens(entries: readonly Entry[], messages: Message[], fixedTokens: number): number {
  const last = standing(entries).findLast((entry) => entry.type === 'turn' || entry.type === 'compacted');
  if (last?.type !== 'turn' || !last.usage.inputTokens) return fixedTokens + tokensOf(messages);
  return (
    last.usage.inputTokens +
    tokensOf(messages.slice(messages.findLastIndex(({ role }) => role === 'assistant')))
  );
}

/** How many of the last messages fit. They never begin with a result, which would be parted from its call. */
function keptCount(messages: Message[], tokens: number): number {
  let kept = 0;
  let left = tokens;
  for (const [index, message] of messages.slice(1).reverse().entries()) {
    left -= tokensOf([message]);
    if (left < 0) break;
    if (message.role !== 'tool') kept = index + 1;
  }
  return kept;
}

function transcribe(message: Message): string {
  if (message.role === 'user') return `[user]\n${shorten(message.text, 4 * LONGEST_IN_TRANSCRIPT)}`;
  const text = shorten(message.text, LONGEST_IN_TRANSCRIPT);
  if (message.role === 'tool') return `[${message.isError ? 'error' : 'result'} of ${message.name}]\n${text}`;
  const calls = message.toolCalls.map(
    (call) => `${call.name} ${shorten(call.arguments, LONGEST_IN_TRANSCRIPT)}`,
  );
  return ['[agent]', text, ...calls].filter(Boolean).join('\n');
}

function fit(text: string, tokens: number): string {
  return shorten(text, Math.floor((text.length * tokens) / Math.max(1, tokensIn(text))));
}

export interface Compaction {
  run: Run;
  model: Model;
  hooks: Hooks;
  signal: AbortSignal;
  /** The room to plan for, in tokens. */
  window: number;
  /** Kept word for word. */
  pinned?: () => string;
  /** What the user wants the summary to dwell on. */
  focus?: string;
  /** The user asked for it. */
  isManual?: boolean;
}

/** A share of the window, and enough to be of use, unless the model itself is too small for that. */
function roomFor(share: number, window: number, model: Model): number {
  return Math.max(window * share, Math.min(SMALLEST_WINDOW, model.contextWindow * share));
}

async function summarise(compaction: Compaction, messages: Message[], window: number): Promise<string> {
  const { run, model, signal, focus } = compaction;
  const transcript = fit(messages.map(transcribe).join('\n\n'), window * SUMMARISED);
  const text = `${transcript}\n\n[end of transcript]\nWrite the summary now.${focus ? ` Dwell on: ${focus}` : ''}`;
  try {
    const reply = await model.reply(
      { system: SUMMARISER, messages: [{ role: 'user', text }], tools: [] },
      { signal, onEvent: (event) => noteRetry(run, event) },
    );
    run.append({ type: 'spent', usage: reply.usage });
    return fit(reply.message.text.trim() || transcript, roomFor(KEPT, window, model));
  } catch (error) {
    if (!isContextOverflow(error) || window / 2 < SMALLEST_WINDOW) throw error;
    return summarise(compaction, messages, Math.min(window / 2, model.contextWindow));
  }
}

/** What must survive comes from the log, word for word: a summary cannot be trusted to keep it. */
function handOver({ run, model, window, pinned }: Compaction, summary: string): string {
  const [first = '', ...later] = promptsOf(run.entries).map(({ text }) => text);
  const quote = (text: string): string => fit(text, roomFor(QUOTED, window, model));
  const todos = todosOf(run.entries);
  const sections = {
    "The user's first request": quote(first),
    "The user's latest messages": quote(later.slice(-LATEST_PROMPTS).join('\n\n')),
    'Still in force': pinned?.(),
    'Summary of the work so far': summary,
    'Your todo list': todos === undefined ? undefined : JSON.stringify(todos),
  };
  const written = Object.entries(sections).flatMap(([title, text]) => (text ? `# ${title}\n${text}` : []));
  return ['The earlier messages were summarised to make room. Go on from here.', ...written].join('\n\n');
}

export async function compact(compaction: Compaction): Promise<void> {
  const { run, hooks, signal, window, focus, isManual = false } = compaction;
  await hooks.beforeCompaction?.(signal, { isManual, focus });
  run.announce({ type: 'progress', text: 'Summarising the conversation to make room' });
  const messages = historyOf(run.entries);
  const kept = keptCount(messages, Math.min(window, tokensOf(messages)) * KEPT);
  const summary = await summarise(compaction, messages.slice(0, messages.length - kept), window);
  run.append({ type: 'compacted', text: handOver(compaction, summary), kept });
  await hooks.afterCompaction?.(summary, signal);
}
