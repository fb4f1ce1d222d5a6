// Opaque reasoning (signatures, encrypted thoughts) goes back whole where it is valid, and nowhere else.
// The rule needs only the messages, so it holds across a resume, a compaction and a change of model.
import { createHash } from 'node:crypto';
import type { AssistantMessage, Message } from '../../shared/message.ts';
import type { Connection } from '../config/connection.ts';
import { recipientOf } from '../config/providers.ts';
import type { ModelRequest } from './model.ts';

type Replay = NonNullable<AssistantMessage['replay']>;

/** All that is stored beside a reply's opaque data. */
export type Seal = Omit<Replay, 'data'>;

/** From 5.1 on, Claude signs a thought together with the system prompt, the tools and all messages before it. */
const BINDS_TO_PREFIX = /claude-(?!3|\w+-4|\w+-5(?![-.]\d\b))/;

/** An address may become a known vendor's after a conversation was stored, so both names count. */
function originsOf(connection: Connection): [string, string] {
  const at = (place: string | undefined): string => `${connection.wire} ${place} ${connection.model}`;
  return [at(recipientOf(connection)), at(new URL(connection.baseUrl).origin)];
}

function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

function contentOf(message: Message): unknown[] {
  if (message.role !== 'assistant') return [message.role, message.text, message.images ?? []];
  const calls = message.toolCalls.map((call) => [call.id, call.name, call.arguments]);
  return [message.role, message.text, calls, message.replay?.data];
}

/**
 * The request with only the replays that this model will take, and the seal for its reply.
 * `afresh` drops them all, for good: the provider has refused one, and does not say which.
 */
export function withValidReplays(
  request: ModelRequest,
  connection: Connection,
  afresh: boolean,
): { request: ModelRequest; seal: Seal } {
  const origins = originsOf(connection);
  const own = (message: Message): Replay | undefined =>
    message.role === 'assistant' && origins.includes(message.replay?.origin ?? '')
      ? message.replay
      : undefined;
  const first = afresh ? Infinity : request.messages.findLastIndex((message) => own(message)?.afresh);
  let prefix = BINDS_TO_PREFIX.test(connection.model) ? digest(request.system, request.tools) : undefined;
  const messages = request.messages.map((message, index) => {
    const isValid = index >= first && own(message) !== undefined && own(message)?.prefix === prefix;
    const sent = message.role === 'assistant' && !isValid ? { ...message, replay: undefined } : message;
    prefix &&= digest(prefix, contentOf(sent));
    return sent;
  });
  const seal = { origin: origins[0], ...(prefix && { prefix }), ...(afresh && { afresh }) };
  return { request: { ...request, messages }, seal };
}
