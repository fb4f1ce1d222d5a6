// One request and its stream. The SDKs shape bodies and split events; all else goes through here, so that
// the three formats share one watchdog, one reading of errors and one short list of headers.
import { formatDuration, LONGEST_TIMER_MS } from '../../shared/duration.ts';
import { Silence } from '../../shared/silence.ts';
import { VERSION } from '../../shared/version.ts';
import type { Connection } from '../config/connection.ts';
import { PROVIDERS, vendorAt } from '../config/providers.ts';
import { failure, httpFailure, ModelError, networkFailure, notAStream, streamFailure } from './failure.ts';

export type Post = (
  url: string,
  init: {
    method: 'POST' | 'GET';
    redirect: 'manual';
    headers: Record<string, string>;
    body?: string;
    signal: AbortSignal;
  },
) => Promise<Response>;

const LARGEST_BYTES = 256 * 1024 * 1024;
const KEPT_CHARACTERS = 8192;

/** Nothing of the SDK's is sent: it fills headers from OPENAI_* and ANTHROPIC_* variables by itself. */
export function headersFor({ provider, wire, baseUrl, apiKey }: Connection): Record<string, string> {
  const { keyHeader, headerVariables = {} } = PROVIDERS[provider];
  const headers: Record<string, string> = {
    'content-type': 'application/json',
    'user-agent': `moss/${VERSION}`,
  };
  if (wire === 'messages') headers['anthropic-version'] = '2023-06-01';
  if (apiKey) headers[keyHeader ?? 'authorization'] = keyHeader ? apiKey : `Bearer ${apiKey}`;
  for (const [header, variable] of vendorAt(baseUrl) === provider ? Object.entries(headerVariables) : []) {
    const value = process.env[variable];
    if (value) headers[header] = value;
  }
  return headers;
}

export class Exchange {
  readonly #connection: Connection;
  readonly #post: Post;
  readonly #outer: AbortSignal | undefined;
  readonly #controller = new AbortController();
  readonly #watchdog: Silence;
  readonly #cancel = (): void => this.#controller.abort();
  #failure: ModelError | undefined;
  #head = '';
  #tail = '';

  constructor(connection: Connection, post: Post, idleTimeoutMs: number, signal: AbortSignal | undefined) {
    this.#connection = connection;
    this.#post = post;
    this.#outer = signal;
    signal?.addEventListener('abort', this.#cancel);
    this.#watchdog = new Silence(idleTimeoutMs, () =>
      this.#fail(`it sent nothing for ${formatDuration(idleTimeoutMs)}.`),
    );
  }

  /** For either SDK's client. Their own retries and time-outs are off, and the key is never theirs. */
  get clientOptions(): {
    apiKey: string;
    baseURL: string;
    maxRetries: 0;
    timeout: number;
    logLevel: 'off';
    fetch: typeof fetch;
  } {
    return {
      apiKey: 'unused',
      baseURL: this.#connection.baseUrl,
      maxRetries: 0,
      timeout: LONGEST_TIMER_MS,
      logLevel: 'off',
      fetch: (url, init) => this.#fetch(url instanceof Request ? url.url : url.toString(), init?.body),
    };
  }

  /** The SDK swallows this mark, and some servers end a reply with nothing else. */
  get sawDone(): boolean {
    return /^data: ?\[DONE\]/m.test(this.#tail);
  }

  /** For a stream that ended before its last event. */
  cutOff(): ModelError {
    const isEvents = this.#head.trim() === '' || /^(data|event)?:/m.test(this.#head);
    return isEvents
      ? failure('unavailable', this.#connection, 'the reply was cut off.')
      : notAStream(this.#connection, this.#head);
  }

  /** What to throw in place of whatever an SDK threw, or hid by ending its stream early. */
  explain(error: unknown): unknown {
    if (this.#outer?.aborted) return this.#outer.reason;
    if (this.#failure) return this.#failure;
    if (error instanceof ModelError) return error;
    if (error instanceof Error && 'error' in error && error.error)
      return streamFailure(this.#connection, error.error);
    if (error instanceof SyntaxError)
      return failure('unavailable', this.#connection, 'it sent an event that is not JSON.');
    if (error instanceof Error && error.name === 'ZodError')
      return failure('rejected', this.#connection, 'its events are of another format.');
    return networkFailure(this.#connection, error);
  }

  close(): void {
    this.#watchdog.cancel();
    this.#outer?.removeEventListener('abort', this.#cancel);
    this.#cancel();
  }

  #fail(detail: string): void {
    this.#failure ??= failure('unavailable', this.#connection, detail);
    this.#cancel();
  }

  async #fetch(url: string, body: unknown): Promise<Response> {
    if (typeof body !== 'string') throw new TypeError('A request must be JSON text.');
    const response = await this.#post(url, {
      method: 'POST',
      // A redirect would carry the key to an address that nobody chose.
      redirect: 'manual',
      headers: headersFor(this.#connection),
      body,
      signal: this.#controller.signal,
    });
    this.#watchdog.restart();
    const watched = new Response(response.body?.pipeThrough(this.#watcher()), { headers: response.headers });
    if (response.ok) return watched;
    // The status stands even if the body that explains it breaks off.
    await watched.arrayBuffer().catch(() => undefined);
    this.#failure = httpFailure(this.#connection, response, this.#head);
    throw this.#failure;
  }

  /** Any byte is a sign of life: a queued request gets only comments, which no SDK passes on. */
  #watcher(): TransformStream<Uint8Array, Uint8Array> {
    const decoder = new TextDecoder();
    let bytes = 0;
    return new TransformStream({
      transform: (chunk, stream) => {
        this.#watchdog.restart();
        bytes += chunk.length;
        if (bytes > LARGEST_BYTES) this.#fail('its reply is larger than 256 MiB.');
        const text = decoder.decode(chunk, { stream: true });
        if (this.#head.length < KEPT_CHARACTERS) this.#head += text;
        this.#tail = (this.#tail + text).slice(-256);
        stream.enqueue(chunk);
      },
      // An SDK drops a last event that no blank line follows.
      flush: (stream) => stream.enqueue(new TextEncoder().encode('\n\n')),
    });
  }
}
