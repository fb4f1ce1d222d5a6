// A program's model, behind the same border as a provider: secrets are masked, and the reply is checked.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { untilAborted } from '../../../shared/abort.ts';
import { messageOf } from '../../../shared/error.ts';
import type { ToolCall } from '../../../shared/message.ts';
import { prepare } from '../../model/adapter.ts';
import { ModelError } from '../../model/failure.ts';
import { ASSUMED_WINDOW } from '../../model/limits.ts';
import type { ModelRequest, Model as OwnModel, Reply } from '../../model/model.ts';

function replyFrom(model: string, answer: unknown, { messages }: ModelRequest): Reply {
  const known = z.number().min(0).nullable().default(null);
  const usage = z.object({ inputTokens: known, outputTokens: known, cacheReadTokens: known, costUsd: known });
  const call = z.strictObject({ name: z.string(), input: z.unknown().optional(), id: z.string().optional() });
  const { data, error } = z
    .strictObject({
      text: z.string().default(''),
      toolCalls: z.array(call).default([]),
      usage: usage.prefault({}),
      brokeOff: z.enum(['length', 'refusal', 'overflow']).optional(),
    })
    .safeParse(answer);
  if (!data)
    throw new ModelError('rejected', `The reply of ${model} is not valid.\n${z.prettifyError(error)}`);
  const { text, brokeOff } = data;
  if (brokeOff === 'overflow') throw new ModelError('overflow', `The conversation is too long for ${model}.`);
  const taken = new Set(messages.flatMap((message) => (message.role === 'tool' ? message.callId : [])));
  const toolCalls = (brokeOff ? [] : data.toolCalls).map(({ name, input = {}, id: given }): ToolCall => {
    const id = given && !taken.has(given) ? given : `call_${randomUUID()}`;
    taken.add(id);
    return { id, name, arguments: typeof input === 'string' ? input : JSON.stringify(input) };
  });
  const stop = brokeOff ?? (toolCalls.length > 0 ? 'tools' : 'end');
  return { model, message: { role: 'assistant', text, toolCalls }, usage: data.usage, stop };
}

interface SuppliedModel
  extends Pick<OwnModel, 'id'>, Partial<Pick<OwnModel, 'contextWindow' | 'takesImages'>> {
  reply(
    request: ReturnType<typeof prepare>,
    options: { signal: AbortSignal; onText(text: string): void },
  ): unknown;
}

export function modelFrom(model: SuppliedModel): OwnModel {
  const { id, contextWindow = ASSUMED_WINDOW, takesImages = false } = model;
  return {
    id,
    contextWindow,
    takesImages,
    async reply(request, { signal = new AbortController().signal, onEvent } = {}) {
      function onText(text: string): void {
        if (!signal.aborted) onEvent?.({ type: 'text_delta', text });
      }
      const copy = structuredClone(prepare(request, takesImages));
      const answer = await untilAborted(() => model.reply(copy, { signal, onText }), signal).catch(
        (error: unknown) => {
          signal.throwIfAborted();
          throw new ModelError('rejected', `${id} failed: ${messageOf(error)}`);
        },
      );
      return replyFrom(id, answer, request);
    },
  };
}
