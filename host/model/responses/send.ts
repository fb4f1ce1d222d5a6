// OpenAI Responses. Deltas are for the screen; the reply is made from the finished items.
import OpenAI from 'openai';
import type { Attempt, WireReply } from '../adapter.ts';
import { streamFailure } from '../failure.ts';
import { phaseSchema, reasoningSchema, type ResponsesReplay, responsesRequest } from './request.ts';

type Item = OpenAI.Responses.ResponseOutputItem;

function stopFor(
  { status, incomplete_details }: OpenAI.Responses.Response,
  refused: boolean,
): WireReply['stop'] {
  if (refused || incomplete_details?.reason === 'content_filter') return 'refusal';
  return status === 'incomplete' || incomplete_details ? 'length' : 'end';
}

function replyOf(response: OpenAI.Responses.Response, streamed: Item[]): WireReply {
  // Some gateways leave the items out of the last event, and some send them only there.
  const items = response.output?.length ? response.output : streamed;
  const messages = items.filter((item) => item.type === 'message');
  const thoughts = items.filter((item) => item.type === 'reasoning');
  const texts = messages.map(({ content }) =>
    content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join(''),
  );
  const replay: ResponsesReplay = {
    reasoning: thoughts.flatMap((item) => reasoningSchema.safeParse(item).data ?? []),
    phase: phaseSchema.parse(messages.at(-1)?.phase),
  };
  const { usage } = response;
  return {
    text: texts.join('\n\n'),
    reasoning: thoughts
      .flatMap((item) => [...(item.summary ?? []), ...(item.content ?? [])].map((part) => part.text))
      .join('\n\n'),
    toolCalls: items
      .filter((item) => item.type === 'function_call')
      .map((call) => ({ id: call.call_id ?? '', name: call.name, arguments: call.arguments ?? '' })),
    replay: replay.reasoning.length > 0 || replay.phase ? replay : undefined,
    tokens: usage
      ? {
          input: usage.input_tokens ?? null,
          output: usage.output_tokens ?? null,
          cacheRead: usage.input_tokens_details?.cached_tokens ?? null,
          cacheWrite: usage.input_tokens_details?.cache_write_tokens ?? 0,
        }
      : undefined,
    stop: stopFor(
      response,
      messages.some(({ content }) => content.some((part) => part.type === 'refusal')),
    ),
  };
}

export async function send({ connection, request, exchange, emit }: Attempt): Promise<WireReply> {
  const stream = await new OpenAI(exchange.clientOptions).responses.create(
    responsesRequest(request, connection),
  );
  const items: Item[] = [];
  let reply: WireReply | undefined;
  for await (const event of stream) {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        emit({ type: 'text_delta', text: event.delta });
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        emit({ type: 'reasoning_delta', text: event.delta });
        break;
      case 'response.output_item.done':
        items.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
        reply = replyOf(event.response, items);
        break;
      case 'response.failed':
        throw streamFailure(connection, event.response.error ?? 'the reply failed.');
      case 'error':
        throw streamFailure(connection, event);
      default:
    }
  }
  if (!reply) throw exchange.cutOff();
  return reply;
}
