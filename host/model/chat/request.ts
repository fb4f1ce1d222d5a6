// A conversation as a Chat Completions request.
import type OpenAI from 'openai';
import * as z from 'zod';
import type { AssistantMessage, Image, Message } from '../../../shared/message.ts';
import type { Connection } from '../../config/connection.ts';
import { quirksOf, vendorAt } from '../../config/providers.ts';
import { dataUrl, replayOf } from '../adapter.ts';
import type { ModelRequest } from '../model.ts';

type WireMessage = OpenAI.ChatCompletionMessageParam;

const replaySchema = z.object({
  /** The name under which the reasoning came. */
  field: z.enum(['reasoning_content', 'reasoning']).optional(),
  /** The `extra_content` of the message, and of each call in turn. */
  extra: z.unknown().optional(),
  callExtras: z.array(z.unknown()),
  /** OpenRouter's `reasoning_details`. */
  details: z.array(z.unknown()).optional(),
});

export type ChatReplay = z.output<typeof replaySchema>;

const QWEN_BUDGETS = { low: 2048, medium: 8192, high: undefined, max: undefined };
const COARSE_EFFORTS = { low: 'low', medium: 'high', high: 'high', max: 'max' };
const EFFORTS = { off: 'none', low: 'low', medium: 'medium', high: 'high', max: 'high' };
/** What Google documents for a call that Gemini did not make. */
const STAND_IN_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } };
const REPEAT_BOUNDS = new Set(['minLength', 'maxLength', 'minItems', 'maxItems']);
const MOST_REPEATS = 100;

/**
 * llama.cpp spells a bound out as that many rules, and drops the whole grammar when they are too many.
 * Nothing is lost without the bound: each call is checked against the full schema before it runs.
 */
function withoutLargeBounds(schema: Record<string, unknown>): Record<string, unknown> {
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    REPEAT_BOUNDS.has(key) && typeof value === 'number' && value > MOST_REPEATS ? undefined : value,
  );
}

function userMessage(text: string, images: Image[] = []): WireMessage {
  if (images.length === 0) return { role: 'user', content: text };
  const parts = images.map((image) => ({ type: 'image_url' as const, image_url: { url: dataUrl(image) } }));
  return { role: 'user', content: [{ type: 'text', text }, ...parts] };
}

function assistantMessage(message: AssistantMessage, connection: Connection): WireMessage {
  const replay = replayOf(message, replaySchema);
  const { standInReasoning, refusesReasoning, demandsSignature } = quirksOf(connection);
  const field = standInReasoning === undefined ? replay?.field : 'reasoning_content';
  const calls = message.toolCalls.map((call, index) => ({
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: call.arguments },
    // Of calls made together, only the first is signed.
    extra_content:
      replay?.callExtras[index] ?? (demandsSignature && index === 0 ? STAND_IN_SIGNATURE : undefined),
  }));
  const extras = {
    extra_content: replay?.extra,
    reasoning_details: replay?.details,
    ...(field && !refusesReasoning && { [field]: message.reasoning ?? standInReasoning ?? '' }),
  };
  return {
    role: 'assistant',
    content: message.text,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...extras,
  };
}

function wireMessages(messages: Message[], connection: Connection): WireMessage[] {
  const images: Image[] = [];
  return messages.flatMap((message, index): WireMessage[] => {
    if (message.role === 'user') return [userMessage(message.text, message.images)];
    if (message.role === 'assistant')
      return message.text || message.toolCalls.length > 0 ? [assistantMessage(message, connection)] : [];
    const result: WireMessage = { role: 'tool', tool_call_id: message.callId, content: message.text };
    // A result cannot hold an image, and nothing may stand between the results of one reply.
    images.push(...(message.images ?? []));
    if (images.length === 0 || messages[index + 1]?.role === 'tool') return [result];
    return [result, userMessage('The images from those tool results:', images.splice(0))];
  });
}

/** With no level set, the provider's own default stands. */
function thinkingFields(connection: Connection): object {
  const level = connection.thinking;
  const { thinkingFields: style, clearsThinking } = quirksOf(connection);
  const keep = clearsThinking && { clear_thinking: false };
  if (level === undefined) return keep ? { thinking: { type: 'enabled', ...keep } } : {};
  if (style === 'enable_thinking') {
    return level === 'off'
      ? { enable_thinking: false }
      : { enable_thinking: true, thinking_budget: QWEN_BUDGETS[level] };
  }
  if (style === 'reasoning') return { reasoning: { effort: EFFORTS[level] } };
  if (style === undefined) return { reasoning_effort: EFFORTS[level] };
  if (level === 'off') return { thinking: { type: 'disabled' } };
  return {
    ...(style === 'thinking' && { thinking: { type: 'enabled', ...keep } }),
    reasoning_effort: COARSE_EFFORTS[level],
  };
}

export function chatRequest(
  { system, messages, tools }: ModelRequest,
  connection: Connection,
): OpenAI.ChatCompletionCreateParamsStreaming {
  const { streamsToolsOnRequest, refusesUsage, outputField = 'max_tokens' } = quirksOf(connection);
  const isHosted = vendorAt(connection.baseUrl) !== undefined;
  return {
    model: connection.model,
    messages: [
      ...(system ? [{ role: 'system' as const, content: system }] : []),
      ...wireMessages(messages, connection),
    ],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        function: { name, description, parameters: isHosted ? parameters : withoutLargeBounds(parameters) },
      })),
      ...(streamsToolsOnRequest && { tool_stream: true }),
    }),
    stream: true,
    ...(!refusesUsage && { stream_options: { include_usage: true } }),
    [outputField]: connection.maxOutputTokens,
    ...thinkingFields(connection),
  };
}
