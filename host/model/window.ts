// How much a model can read. What a server shows of that counts for more than any table or setting.
import type { Connection } from '../config/connection.ts';
import { vendorAt } from '../config/providers.ts';
import type { WireReply } from './adapter.ts';
import { ollamaWindow } from './catalog.ts';
import { failure, isContextOverflow, ModelError } from './failure.ts';
import { ASSUMED_WINDOW, knownWindow, tokensIn } from './limits.ts';
import type { ModelRequest } from './model.ts';

const TOLD_SIZE =
  /(?:context (?:size|length)(?: is(?: only)?| of only)? \(?|token limit: |tokens > |tokens allowed \()(\d{4,})/i;

const MORE_FOR_OLLAMA = 'Give Ollama more room: OLLAMA_CONTEXT_LENGTH=32768 ollama serve';
/** Digits and signs can take a token each. */
const WORST_UNDERESTIMATE = 4;

/** Without the reasoning, which many templates leave out. */
function textOf({ system, tools, messages }: ModelRequest): string {
  const said = messages.flatMap((message) => [
    message.text,
    ...(message.role === 'assistant' ? message.toolCalls.map((call) => call.arguments) : []),
  ]);
  return [system, ...tools.map(({ description }) => description), ...said].join('\n');
}

/** A word is at least one token. Bytes would mislead: a token can hold a long row of spaces or dashes. */
function fewestTokens(text: string): number {
  return text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;
}

/** Windows come in steps of 1,024, and a server keeps a few tokens for itself. */
function looksLikeAWindow(tokens: number): boolean {
  return tokens > 1000 && Math.abs(tokens - Math.round(tokens / 1024) * 1024) <= 8;
}

export class ContextWindow {
  readonly #connection: Connection;
  #shown: number | undefined;
  #last: { text: string; read: number } | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get tokens(): number {
    const known = knownWindow(this.#connection);
    return Math.min(known ?? this.#shown ?? ASSUMED_WINDOW, this.#shown ?? Infinity);
  }

  /** Most refusals of a long prompt name the limit. */
  learnFrom(error: unknown): void {
    const told = isContextOverflow(error) ? TOLD_SIZE.exec(String(error))?.[1] : undefined;
    if (told) this.#shown = Number(told);
  }

  /** Throws an overflow where the server cut the prompt and answered what was left, as if it were all. */
  async checkWhole(request: ModelRequest, reply: WireReply, signal?: AbortSignal): Promise<void> {
    const read = reply.tokens?.input;
    if (!read || vendorAt(this.#connection.baseUrl)) return;
    if (reply.isOllama) this.#shown = (await ollamaWindow(this.#connection, signal)) ?? this.#shown;
    const text = textOf(request);
    const isCut =
      reply.isOllama && this.#shown
        ? read >= this.#shown || this.#lostMessages(request, text, read)
        : looksLikeAWindow(read) && read < fewestTokens(text);
    this.#last = isCut ? undefined : { text, read };
    if (!isCut) return;
    this.#shown ??= read;
    const detail = `it read only ${read} tokens of the prompt, and cut the rest.`;
    const { message, next } = failure('overflow', this.#connection, detail);
    throw new ModelError('overflow', message, { next: reply.isOllama ? MORE_FOR_OLLAMA : next });
  }

  /** Ollama first leaves out whole messages, oldest first, so its count can be well below its window. */
  #lostMessages({ messages }: ModelRequest, text: string, read: number): boolean {
    if (tokensIn(text) * WORST_UNDERESTIMATE < this.tokens) return false;
    // A prompt that has only grown cannot count less, unless the template has shed earlier reasoning.
    const mayShed = messages.at(-1)?.role === 'user' && messages.some((message) => 'reasoning' in message);
    const known =
      this.#last && !mayShed && text.startsWith(this.#last.text) ? this.#last : { text: '', read: 0 };
    return read < known.read + fewestTokens(text.slice(known.text.length));
  }
}
