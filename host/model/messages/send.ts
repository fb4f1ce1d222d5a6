// Anthropic Messages.
import Anthropic from '@anthropic-ai/sdk';
import type { Attempt, WireReply } from '../adapter.ts';
import { failure } from '../failure.ts';
import type { Tokens } from '../price.ts';
import { type MessagesReplay, messagesRequest } from './request.ts';

interface Draft {
  block: Anthropic.ContentBlock;
  /** A call's arguments, as far as they have come. */
  json: string;
}

/** The counts are running totals, and each event may leave any of them out. */
type Counts = Partial<Anthropic.MessageDeltaUsage>;

function addCounts(counts: Counts, more: Counts | undefined): void {
  Object.assign(counts, Object.fromEntries(Object.entries(more ?? {}).filter(([, value]) => value)));
}

/** Here `input_tokens` is only the part that the cache had nothing to do with. */
function tokensOf(counts: Counts): Tokens | undefined {
  const cacheRead = counts.cache_read_input_tokens ?? 0;
  const cacheWrite = counts.cache_creation_input_tokens ?? 0;
  const input = (counts.input_tokens ?? 0) + cacheRead + cacheWrite;
  return input > 0 ? { input, output: counts.output_tokens ?? null, cacheRead, cacheWrite } : undefined;
}

function addDelta(draft: Draft, delta: Anthropic.RawContentBlockDelta, emit: Attempt['emit']): void {
  const { block } = draft;
  if (delta.type === 'input_json_delta') {
    draft.json += delta.partial_json;
  } else if (delta.type === 'text_delta' && block.type === 'text') {
    block.text += delta.text;
    emit({ type: 'text_delta', text: delta.text });
  } else if (delta.type === 'thinking_delta' && block.type === 'thinking') {
    block.thinking += delta.thinking;
    emit({ type: 'reasoning_delta', text: delta.thinking });
  } else if (delta.type === 'signature_delta' && block.type === 'thinking') {
    block.signature = (block.signature ?? '') + delta.signature;
  }
}

function replayFor(blocks: Anthropic.ContentBlock[]): MessagesReplay | undefined {
  if (!blocks.some(({ type }) => type === 'thinking' || type === 'redacted_thinking')) return undefined;
  return blocks.flatMap((block): MessagesReplay => {
    if (block.type === 'tool_use') return [{ type: 'tool_use' }];
    return block.type === 'text' || block.type === 'thinking' || block.type === 'redacted_thinking'
      ? [block]
      : [];
  });
}

function replyOf(drafts: Draft[], reason: Anthropic.StopReason, counts: Counts): WireReply {
  const blocks = drafts.map((draft) => draft.block);
  const isWhole = reason === 'end_turn' || reason === 'tool_use' || reason === 'stop_sequence';
  return {
    text: blocks.map((block) => (block.type === 'text' ? block.text : '')).join(''),
    reasoning: blocks.map((block) => (block.type === 'thinking' ? block.thinking : '')).join(''),
    toolCalls: drafts.flatMap(({ block, json }) =>
      block.type === 'tool_use'
        ? { id: block.id ?? '', name: block.name, arguments: json || JSON.stringify(block.input ?? {}) }
        : [],
    ),
    replay: replayFor(blocks),
    tokens: tokensOf(counts),
    stop: isWhole ? 'end' : reason === 'refusal' ? 'refusal' : 'length',
  };
}

export async function send({ connection, request, exchange, emit }: Attempt): Promise<WireReply> {
  const { baseURL, ...options } = exchange.clientOptions;
  // The SDK adds /v1 itself, and people write it too.
  const client = new Anthropic({
    ...options,
    baseURL: baseURL.replace(/\/v1$/, ''),
    streamIdleTimeout: null,
    openTelemetry: false,
  });
  const drafts = new Map<number, Draft>();
  const counts: Counts = {};
  let reason: Anthropic.StopReason | null = null;
  for await (const event of await client.messages.create(messagesRequest(request, connection))) {
    if (event.type === 'message_start') {
      addCounts(counts, event.message.usage);
    } else if (event.type === 'content_block_start') {
      drafts.set(event.index, { block: event.content_block, json: '' });
    } else if (event.type === 'content_block_delta') {
      const draft = drafts.get(event.index);
      if (draft) addDelta(draft, event.delta, emit);
    } else if (event.type === 'message_delta') {
      addCounts(counts, event.usage);
      reason = event.delta.stop_reason ?? reason;
    }
  }
  if (!reason) throw exchange.cutOff();
  if (reason === 'model_context_window_exceeded') throw failure('overflow', connection, reason);
  return replyOf([...drafts.values()], reason, counts);
}
