// A conversation as an OpenAI Responses request. Nothing is stored there: reasoning travels encrypted.
import { createHash } from 'node:crypto';
import type OpenAI from 'openai';
import * as z from 'zod';
import type { AssistantMessage, Image, Message } from '../../../shared/message.ts';
import type { Connection } from '../../config/connection.ts';
import { dataUrl, replayOf } from '../adapter.ts';
import type { ModelRequest } from '../model.ts';

type Item = OpenAI.Responses.ResponseInputItem;

export const reasoningSchema = z.object({
  type: z.literal('reasoning'),
  id: z.string(),
  summary: z.array(z.object({ type: z.literal('summary_text'), text: z.string() })).default([]),
  encrypted_content: z.string(),
});

export const phaseSchema = z.enum(['commentary', 'final_answer']).optional().catch(undefined);

const replaySchema = z.object({ reasoning: z.array(reasoningSchema), phase: phaseSchema });

export type ResponsesReplay = z.output<typeof replaySchema>;

const EFFORTS = { off: 'none', low: 'low', medium: 'medium', high: 'high', max: 'xhigh' } as const;

function content(
  text: string,
  images: Image[] = [],
): string | (OpenAI.Responses.ResponseInputText | OpenAI.Responses.ResponseInputImage)[] {
  if (images.length === 0) return text;
  const parts = images.map((image) => ({
    type: 'input_image' as const,
    image_url: dataUrl(image),
    detail: 'auto' as const,
  }));
  return [{ type: 'input_text', text }, ...parts];
}

function assistantItems(message: AssistantMessage): Item[] {
  const { reasoning = [], phase } = replayOf(message, replaySchema) ?? {};
  const said: Item[] = [
    ...(message.text ? [{ role: 'assistant' as const, content: message.text, phase }] : []),
    ...message.toolCalls.map(({ id, name, arguments: json }): Item => ({
      type: 'function_call',
      call_id: id,
      name,
      arguments: json,
    })),
  ];
  // Reasoning that nothing follows is refused.
  return said.length > 0 ? [...reasoning, ...said] : [];
}

function itemsOf(message: Message): Item[] {
  if (message.role === 'assistant') return assistantItems(message);
  const body = content(message.text, message.images);
  return [
    message.role === 'user'
      ? { role: 'user', content: body }
      : { type: 'function_call_output', call_id: message.callId, output: body },
  ];
}

export function responsesRequest(
  { system, messages, tools }: ModelRequest,
  connection: Connection,
): OpenAI.Responses.ResponseCreateParamsStreaming {
  const { model, thinking } = connection;
  const reasons = !/^gpt-[34]|chat-latest/.test(model);
  return {
    model,
    instructions: system || undefined,
    input: messages.flatMap(itemsOf),
    ...(tools.length > 0 && {
      // Strict schemas cannot have optional arguments.
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        name,
        description,
        parameters,
        strict: false,
      })),
    }),
    stream: true,
    store: false,
    // Requests with one key are routed to one cache, and a conversation's opening stays the same.
    prompt_cache_key: createHash('sha256')
      .update(system)
      .update(messages[0]?.text ?? '')
      .digest('hex')
      .slice(0, 32),
    max_output_tokens: connection.maxOutputTokens,
    ...(reasons && { include: ['reasoning.encrypted_content'] }),
    ...(reasons &&
      thinking && {
        reasoning: { effort: EFFORTS[thinking], summary: thinking === 'off' ? undefined : 'auto' },
      }),
  };
}
