// A conversation as a Chat Completions request.
import type OpenAI from 'openai';
import * as z from 'zod';
import type { AssistantMessage, Image, Message } from '../../../shared/message.ts';
import type { Connection } from '../../config/connection.ts';
import { PROVIDERS } from '../../config/providers.ts';
import { dataUrl, replayOf } from '../adapter.ts';
import type { ModelRequest } from '../model.ts';

type WireMessage = OpenAI.ChatCompletionMessageParam;

const replaySchema = z.object({
  /** The name under which the reasoning came. */
  field: z.enum(['reasoning_content', 'reasoning']).optional(),
  /** The `extra_content` of the message, and of each call in turn. */
  extra: z.unknown().optional(),
  callExtras: z.array(z.unknown()),
});

export type ChatReplay = z.output<typeof replaySchema>;

const QWEN_BUDGETS = { low: 2048, medium: 8192, high: undefined, max: undefined };

function userMessage(text: string, images: Image[] = []): WireMessage {
  if (images.length === 0) return { role: 'user', content: text };
  const parts = images.map((image) => ({ type: 'image_url' as const, image_url: { url: dataUrl(image) } }));
  return { role: 'user', content: [{ type: 'text', text }, ...parts] };
}

function assistantMessage(message: AssistantMessage, connection: Connection): WireMessage {
  const replay = replayOf(message, connection, replaySchema);
  const field = PROVIDERS[connection.provider].demandsReasoning ? 'reasoning_content' : replay?.field;
  const calls = message.toolCalls.map((call, index) => ({
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: call.arguments },
    extra_content: replay?.callExtras[index] ?? undefined,
  }));
  const extras = { extra_content: replay?.extra, ...(field && { [field]: message.reasoning ?? '' }) };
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
function thinkingFields({ provider, thinking: level }: Connection): object {
  const { thinkingFields: style, clearsThinking } = PROVIDERS[provider];
  const keep = clearsThinking && { clear_thinking: false };
  if (level === undefined) return keep ? { thinking: { type: 'enabled', ...keep } } : {};
  if (style === 'enable_thinking') {
    return level === 'off'
      ? { enable_thinking: false }
      : { enable_thinking: true, thinking_budget: QWEN_BUDGETS[level] };
  }
  if (style === 'thinking') {
    if (level === 'off') return { thinking: { type: 'disabled' } };
    return { thinking: { type: 'enabled', ...keep }, reasoning_effort: level === 'medium' ? 'high' : level };
  }
  return {
    reasoning_effort: { off: 'none', low: 'low', medium: 'medium', high: 'high', max: 'high' }[level],
  };
}

export function chatRequest(
  { system, messages, tools }: ModelRequest,
  connection: Connection,
): OpenAI.ChatCompletionCreateParamsStreaming {
  return {
    model: connection.model,
    messages: [
      ...(system ? [{ role: 'system' as const, content: system }] : []),
      ...wireMessages(messages, connection),
    ],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        function: { name, description, parameters },
      })),
    }),
    stream: true,
    stream_options: { include_usage: true },
    max_tokens: connection.maxOutputTokens,
    ...thinkingFields(connection),
  };
}
