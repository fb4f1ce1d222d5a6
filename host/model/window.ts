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

/** Without the reasoning, which many templates leave out. */
function textOf({ system, tools, messages }: ModelRequest): string {
  const said = messages.flatMap((message) => [
    message.text,
    ...(message.role === 'assistant' ? message.toolCalls.map((call) => call.arguments) : []),
  ]);
  return [system, ...tools.map(({ description }) => description), ...said].join('\n');
}

/** A word is at least one token. Bytes would mislead: a token can hold a long row of spaces or dashes. */
function fewestTokens(request: ModelRequest): number {
  return textOf(request).match(/[\p{L}\p{N}]+/gu)?.length ?? 0;
}

/** Windows come in steps of 1,024, and a server keeps a few tokens for itself. */
function looksLikeAWindow(tokens: number): boolean {
  return tokens > 1000 && Math.abs(tokens - Math.round(tokens / 1024) * 1024) <= 8;
}

export class ContextWindow {
  readonly #connection: Connection;
  #shown: number | undefined;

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
    if (reply.isOllama) return this.#checkOllama(request, read, signal);
    if (!looksLikeAWindow(read) || read >= fewestTokens(request)) return;
    this.#shown = read;
    throw failure(
      'overflow',
      this.#connection,
      `it read only ${read} tokens of the prompt, and cut the rest.`,
    );
  }

  /** Ollama first leaves out whole messages, oldest first, so its count can be well below its window. */
  async #checkOllama(request: ModelRequest, read: number, signal?: AbortSignal): Promise<void> {
    const planned = this.tokens;
    this.#shown = (await ollamaWindow(this.#connection, signal)) ?? this.#shown;
    const window = this.#shown ?? Infinity;
    const wasOverfilled =
      window < planned && request.messages.length > 1 && tokensIn(textOf(request)) > window;
    if (read < window && read >= fewestTokens(request) && !wasOverfilled) return;
    const detail = `it read only ${read} tokens of the prompt, and cut the rest.`;
    throw new ModelError('overflow', failure('overflow', this.#connection, detail).message, {
      next: 'Give Ollama more room: OLLAMA_CONTEXT_LENGTH=32768 ollama serve',
    });
  }
}
