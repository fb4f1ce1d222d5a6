// Chat Completions. The SDK's stream helper throws on what real servers send, so the chunks are read here.
import OpenAI from 'openai';
import * as z from 'zod';
import { parseJson } from '../../config/json-file.ts';
import type { Attempt, WireReply } from '../adapter.ts';
import { failure } from '../failure.ts';
import type { Tokens } from '../price.ts';
import { addFragment, fragmentSchema, type PartialCall } from './calls.ts';
import { type ChatReplay, chatRequest } from './request.ts';

const words = z.string().nullish();
const count = z.number().nonnegative().nullish().catch(null);

const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
});

const parts = z
  .array(z.object({ text: words }))
  .transform((list) => list.map((part) => part.text ?? '').join(''));

const detailSchema = z.looseObject({
  type: words,
  index: count,
  text: words,
  summary: words,
  signature: words,
});

type Detail = z.output<typeof detailSchema>;

const deltaSchema = z.object({
  content: z.union([words, parts]).optional(),
  refusal: words,
  reasoning_content: words,
  reasoning: words,
  reasoning_details: z.array(detailSchema).nullish().catch(null),
  tool_calls: z.array(fragmentSchema).nullish(),
  extra_content: z.unknown().optional(),
});

const chunkSchema = z.object({
  choices: z
    .array(z.object({ delta: deltaSchema.nullish(), finish_reason: words, usage: usageSchema.nullish() }))
    .nullish(),
  system_fingerprint: z.unknown().optional(),
  usage: usageSchema.nullish(),
});

interface Draft extends Omit<ChatReplay, 'callExtras'> {
  text: string;
  reasoning: string;
  calls: PartialCall[];
  details: Detail[];
}

/** No prompt is 0 tokens long: a server that says so does not count. */
function tokensOf(usage: z.output<typeof usageSchema> | null | undefined): Tokens | undefined {
  if (!usage?.prompt_tokens) return undefined;
  const cacheRead =
    usage.prompt_cache_hit_tokens ??
    usage.prompt_tokens_details?.cached_tokens ??
    usage.cached_tokens ??
    null;
  return { input: usage.prompt_tokens, output: usage.completion_tokens ?? null, cacheRead };
}

/** A block of text comes in pieces, and its signature last. It must go back as the one block that was signed. */
function addDetail(details: Detail[], next: Detail): void {
  const last = details.at(-1);
  const field = next.type === 'reasoning.summary' ? 'summary' : 'text';
  const isText = next.type === 'reasoning.summary' || next.type === 'reasoning.text';
  if (!last || !isText || last.type !== next.type || last.index !== next.index || last.signature) {
    details.push(next);
    return;
  }
  const given = Object.fromEntries(Object.entries(next).filter(([, value]) => value));
  Object.assign(last, given, { [field]: (last[field] ?? '') + (next[field] ?? '') });
}

function addDelta(draft: Draft, delta: z.output<typeof deltaSchema>, emit: Attempt['emit']): void {
  const field = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
  const thought = delta[field];
  if (thought) {
    draft.field = field;
    draft.reasoning += thought;
    emit({ type: 'reasoning_delta', text: thought });
  }
  const text = delta.content || delta.refusal;
  if (text) {
    draft.text += text;
    emit({ type: 'text_delta', text });
  }
  for (const fragment of delta.tool_calls ?? []) addFragment(draft.calls, fragment);
  for (const detail of delta.reasoning_details ?? []) addDetail(draft.details, detail);
  draft.extra = delta.extra_content ?? draft.extra;
}

function stopFor(reason: string, { connection }: Attempt): WireReply['stop'] {
  if (reason === 'model_context_window_exceeded') throw failure('overflow', connection, reason);
  if (/error|insufficient_system_resource|abort/.test(reason))
    throw failure('unavailable', connection, `the reply ended in ${reason}.`);
  if (/length|max_tokens/.test(reason)) return 'length';
  return /content_filter|sensitive|safety/.test(reason) ? 'refusal' : 'end';
}

/** A gateway may write [DONE] after the server behind it has died. */
function looksWhole({ text, calls }: Draft): boolean {
  return calls.length > 0 ? calls.every((call) => parseJson(call.arguments) !== undefined) : text !== '';
}

export async function send(attempt: Attempt): Promise<WireReply> {
  const { connection, request, exchange, emit } = attempt;
  const stream = await new OpenAI(exchange.clientOptions).chat.completions.create(
    chatRequest(request, connection),
  );
  const draft: Draft = { text: '', reasoning: '', calls: [], details: [] };
  let isOllama = false;
  let tokens: Tokens | undefined;
  let reason = '';
  for await (const event of stream) {
    const { choices, usage, system_fingerprint } = chunkSchema.parse(event);
    isOllama ||= system_fingerprint === 'fp_ollama';
    const [choice] = choices ?? [];
    if (choice?.delta) addDelta(draft, choice.delta, emit);
    // Some gateways add a last `stop` of their own, which must not hide a `length`.
    if (choice?.finish_reason && stopFor(reason, attempt) === 'end')
      reason = choice.finish_reason.toLowerCase();
    tokens = tokensOf(usage ?? choice?.usage) ?? tokens;
  }
  if (reason === '' && !(exchange.sawDone && looksWhole(draft))) throw exchange.cutOff();
  const { text, reasoning, field, extra } = draft;
  const calls = draft.calls.filter((call) => call.name !== '');
  const details = draft.details.length > 0 ? draft.details : undefined;
  const replay: ChatReplay = { field, extra, details, callExtras: calls.map((call) => call.extra ?? null) };
  const isNeeded = field ?? extra ?? details ?? calls.find((call) => call.extra);
  return {
    text,
    reasoning,
    toolCalls: calls,
    replay: isNeeded ? replay : undefined,
    tokens,
    isOllama,
    stop: stopFor(reason, attempt),
  };
}
