// A conversation as an Anthropic Messages request.
import type Anthropic from '@anthropic-ai/sdk';
import * as z from 'zod';
import type { AssistantMessage, Image, Message } from '../../../shared/message.ts';
import type { Connection } from '../../config/connection.ts';
import { replayOf } from '../adapter.ts';
import type { ModelRequest } from '../model.ts';

type Block =
  | Anthropic.TextBlockParam
  | Anthropic.ImageBlockParam
  | Anthropic.ToolUseBlockParam
  | Anthropic.ToolResultBlockParam
  | Anthropic.ThinkingBlockParam
  | Anthropic.RedactedThinkingBlockParam;
type Turn = { role: 'user' | 'assistant'; content: Block[] };

/** The blocks of a reply in their order, which must not change. A call's content is the message's. */
const replaySchema = z.array(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
    z.object({ type: z.literal('redacted_thinking'), data: z.string() }),
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({ type: z.literal('tool_use') }),
  ]),
);

export type MessagesReplay = z.output<typeof replaySchema>;

const mediaTypeSchema = z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']);
const CACHED = { type: 'ephemeral' } as const;
/** Models up to 4.5 take a budget of tokens. Later ones take an effort, and refuse a budget. */
const TAKES_BUDGET = /claude-(3|\w+-4(-[015])?(-\d{8}|-v\d|$))/;
const THINKS_BETWEEN_TOOLS = /claude-sonnet-5-5/;
const BUDGETS = { low: 2048, medium: 8192, high: 16_384, max: 24_576 };
const LEAST_BUDGET = 1024;

/** A blank text block is refused. */
function textBlocks(text: string): Anthropic.TextBlockParam[] {
  return text.trim() === '' ? [] : [{ type: 'text', text }];
}

function imageBlock(image: Image): Anthropic.TextBlockParam | Anthropic.ImageBlockParam {
  const mediaType = mediaTypeSchema.safeParse(image.mediaType).data;
  if (!mediaType)
    return { type: 'text', text: `[An image is left out: this model takes no ${image.mediaType}.]` };
  return { type: 'image', source: { type: 'base64', media_type: mediaType, data: image.base64 } };
}

/** A conversation may have begun with a provider whose ids hold other characters. */
function wireId(id: string): string {
  return id.replaceAll(/[^\w-]/g, (sign) => `_${sign.charCodeAt(0)}`);
}

function assistantBlocks(message: AssistantMessage): Block[] {
  const calls = message.toolCalls.map((call): Block => ({
    type: 'tool_use',
    id: wireId(call.id),
    name: call.name,
    input: JSON.parse(call.arguments),
  }));
  const plain = [...textBlocks(message.text), ...calls];
  const replay = replayOf(message, replaySchema);
  if (!replay || plain.length === 0) return plain;
  return replay.flatMap((block): Block[] => {
    if (block.type === 'tool_use') return calls.splice(0, 1);
    return block.type === 'text' ? textBlocks(block.text) : [block];
  });
}

function turnOf(message: Message): Turn {
  if (message.role === 'assistant') return { role: 'assistant', content: assistantBlocks(message) };
  const said = [...textBlocks(message.text), ...(message.images ?? []).map(imageBlock)];
  const content = said.length > 0 ? said : textBlocks('(empty)');
  if (message.role === 'user') return { role: 'user', content };
  return {
    role: 'user',
    content: [
      { type: 'tool_result', tool_use_id: wireId(message.callId), content, is_error: message.isError },
    ],
  };
}

function turnsOf(messages: Message[]): Turn[] {
  const turns: Turn[] = [];
  for (const turn of messages.map(turnOf)) {
    const last = turns.at(-1);
    if (last?.role === turn.role) last.content.push(...turn.content);
    else if (turn.content.length > 0) turns.push(turn);
  }
  // The last mark writes the cache. The one before reads it, however many blocks the last reply added.
  for (const { content } of turns.filter((turn) => turn.role === 'user').slice(-2)) {
    Object.assign(content.at(-1) ?? {}, { cache_control: CACHED });
  }
  return turns;
}

function thinkingFields(
  { model, thinking: level, learned }: Connection,
  maxTokens: number,
): Pick<Anthropic.MessageCreateParams, 'thinking' | 'output_config'> {
  if (level === undefined) return {};
  if (level === 'off') {
    const isNeverOff = learned?.thinksBetweenTools ?? THINKS_BETWEEN_TOOLS.test(model);
    return { thinking: { type: isNeverOff ? 'between_tools' : 'disabled' } };
  }
  if (!TAKES_BUDGET.test(model))
    return { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: level } };
  const budget = Math.min(BUDGETS[level], maxTokens - LEAST_BUDGET);
  return budget < LEAST_BUDGET ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
}

export function messagesRequest(
  { system, messages, tools }: ModelRequest,
  connection: Connection,
): Anthropic.MessageCreateParamsStreaming {
  const { model, maxOutputTokens = TAKES_BUDGET.test(model) ? 32_000 : 64_000 } = connection;
  return {
    model,
    max_tokens: maxOutputTokens,
    ...(system.trim() && { system: [{ type: 'text', text: system, cache_control: CACHED }] }),
    messages: turnsOf(messages),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: { ...parameters, type: 'object' },
      })),
    }),
    stream: true,
    ...thinkingFields(connection, maxOutputTokens),
  };
}
