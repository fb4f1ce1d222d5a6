// What each wire format is given and gives back, and the rules that all three share.
import { randomBytes } from 'node:crypto';
import type * as z from 'zod';
import { type AssistantMessage, type Image, type Message, type ToolCall } from '../../shared/message.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import type { Connection } from '../config/connection.ts';
import { parseJson } from '../config/json-file.ts';
import type { Exchange } from './exchange.ts';
import type { ModelEvent, ModelRequest, Reply } from './model.ts';
import type { Tokens } from './price.ts';
import type { Seal } from './replay.ts';

export interface Attempt {
  connection: Connection;
  /** It holds only the replays that are valid for this connection. */
  request: ModelRequest;
  exchange: Exchange;
  emit: (event: ModelEvent) => void;
}

export interface WireReply {
  text: string;
  reasoning: string;
  toolCalls: ToolCall[];
  /** What must go back to this model with this reply. */
  replay: unknown;
  tokens: Tokens | undefined;
  stop: Exclude<Reply['stop'], 'tools'>;
  isOllama?: boolean;
}

export interface Adapter {
  send(attempt: Attempt): Promise<WireReply>;
}

export function replayOf<T>(message: AssistantMessage, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(message.replay?.data).data;
}

export function dataUrl(image: Image): string {
  return `data:${image.mediaType};base64,${image.base64}`;
}

/** Servers parse the calls in a history, and one that is no JSON object would fail every later request. */
function sendable(call: ToolCall): ToolCall {
  const value = parseJson(call.arguments);
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject ? call : { ...call, arguments: '{}' };
}

/** Text that was cut in the middle of a character holds half a surrogate pair, which servers refuse. */
function cleanText(text: string): string {
  return maskSecrets(text).replaceAll(/\p{Surrogate}/gu, '\ufffd');
}

export const imagesIn = ({ messages }: ModelRequest): Image[] =>
  messages.flatMap((message) => (message.role === 'assistant' ? [] : (message.images ?? [])));

function prepareMessage(message: Message, takesImages: boolean, refused: ReadonlySet<string>): Message {
  const text = cleanText(message.text);
  if (message.role === 'assistant') return { ...message, text, toolCalls: message.toolCalls.map(sendable) };
  const images = message.images?.filter(({ base64 }) => takesImages && !refused.has(base64));
  if (images?.length === message.images?.length) return { ...message, text };
  const why = takesImages
    ? 'the provider refused it, or another that was sent with it'
    : 'this model takes none';
  return { ...message, text: `${text}\n[An image is left out: ${why}.]`, images };
}

/** The last border before the provider. The same history always gives the same bytes, for prompt caches. */
export function prepare(
  request: ModelRequest,
  takesImages: boolean,
  refused: ReadonlySet<string> = new Set(),
): ModelRequest {
  const messages = request.messages.map((message) => prepareMessage(message, takesImages, refused));
  return { ...request, system: cleanText(request.system), messages };
}

/** Some servers give no id, and some give `call_0` in every reply. */
function withUniqueIds(calls: ToolCall[], history: Message[]): ToolCall[] {
  const taken = new Set(history.flatMap((message) => (message.role === 'tool' ? message.callId : [])));
  return calls.map((call) => {
    const id = call.id === '' || taken.has(call.id) ? `call_${randomBytes(12).toString('hex')}` : call.id;
    taken.add(id);
    return { id, name: call.name, arguments: call.arguments.trim() || '{}' };
  });
}

export function finish(wire: WireReply, request: ModelRequest, seal: Seal): Pick<Reply, 'message' | 'stop'> {
  const toolCalls = wire.stop === 'end' ? withUniqueIds(wire.toolCalls, request.messages) : [];
  const message: AssistantMessage = { role: 'assistant', text: wire.text, toolCalls };
  if (wire.reasoning) message.reasoning = wire.reasoning;
  const data = wire.stop === 'end' ? wire.replay : undefined;
  if (data !== undefined || seal.afresh) message.replay = { ...seal, data: data ?? null };
  return { message, stop: toolCalls.length > 0 ? 'tools' : wire.stop };
}
