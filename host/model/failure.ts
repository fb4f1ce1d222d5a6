// What went wrong with a request, sorted by what can be done about it.
import * as z from 'zod';
import { Exit, type ExitCode, messageOf, MossError } from '../../shared/error.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { harmless } from '../../shared/text.ts';
import type { Connection } from '../config/connection.ts';
import { parseJson } from '../config/json-file.ts';

export type FailureKind =
  | 'auth'
  | 'balance'
  | 'rate_limit'
  | 'overflow'
  /** Overloaded, cut off or silent: it may pass. */
  | 'unavailable'
  /** Nothing answers at that address. */
  | 'unreachable'
  /** The same request would fail again. */
  | 'rejected';

const EXIT_CODES: Partial<Record<FailureKind, ExitCode>> = {
  auth: Exit.providerAuth,
  rate_limit: Exit.providerRateLimit,
};

export class ModelError extends MossError {
  readonly kind: FailureKind;
  readonly retryAfterMs: number | undefined;

  constructor(kind: FailureKind, message: string, options: { next?: string; retryAfterMs?: number } = {}) {
    super(EXIT_CODES[kind] ?? Exit.provider, message, options);
    this.kind = kind;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** The conversation is too long for the model: compact it, and ask again. */
export function isContextOverflow(error: unknown): boolean {
  return error instanceof ModelError && error.kind === 'overflow';
}

// A bare "too many tokens" is left out: rate limits say it too.
const OVERFLOW =
  /prompt is too long|context_length_exceeded|exceeds? (the )?(available )?context (window|size|limit)|maximum context length|input is too long|range of input length should be|context_window_exceeded|prompt exceeds max length|request_too_large|context length is only|(longer|greater) than the (model.s )?context length|exceeded model token limit|input token count.{0,40}exceeds the maximum/i;
const NO_BALANCE =
  /insufficient[ _](balance|quota|credits)|credit balance is too low|arrearage|exceeded_current_quota_error|FreeTierOnly|余额不足|"code":\s*"?1113\b/i;
/** Qwen gives its limit of tokens a minute the code that OpenAI gives an empty account. */
const THROTTLE = /error-code#token-limit|allocated quota exceeded|Throttling\.|per ?min/i;
const FREE_QUOTA_SPENT = /free allocated quota exceeded/i;
const BAD_KEY = /authentication_error|invalid_api_key|permission_error/;
/** Gemini says so with a 400. */
const BAD_GEMINI_KEY = /API_KEY_INVALID|pass a valid API key/;
const BAD_REQUEST =
  /"code":\s*400\b|invalid_request|invalid_prompt|invalid_parameter|not_found_error|data_inspection_failed/i;

const told = z.object({ message: z.string() }).transform(({ message }) => message);
/** OpenRouter's own message is only "Provider returned error". */
const relayed = z
  .object({ message: z.string(), metadata: z.object({ raw: z.string() }) })
  .transform(({ message, metadata }): string => `${message}: ${wordsOf(metadata.raw)}`);
const errorBody = z.union([
  z.object({ error: z.union([z.string(), relayed, told]) }).transform(({ error }) => error),
  relayed,
  told,
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
]);

/** Gemini wraps its error in an array. */
function wordsOf(body: string): string {
  const [parsed] = [parseJson(body)].flat();
  return errorBody.safeParse(parsed).data ?? /<title>(.*?)<\/title>/is.exec(body)?.[1] ?? body;
}

/** The provider's own words, on one short line. Some repeat the key that they were sent. */
function quote(body: string): string {
  const line = harmless(maskSecrets(wordsOf(body)))
    .replaceAll(/\s+/g, ' ')
    .trim();
  return line.length > 400 ? `${line.slice(0, 400)}…` : line;
}

function kindOf(status: number | undefined, body: string): FailureKind {
  if (status === 402 || FREE_QUOTA_SPENT.test(body)) return 'balance';
  if ((status ?? 429) === 429 && THROTTLE.test(body)) return 'rate_limit';
  if (NO_BALANCE.test(body)) return 'balance';
  if (status === 401 || status === 403 || BAD_GEMINI_KEY.test(body)) return 'auth';
  if (status === 429) return 'rate_limit';
  if (status === 413 || OVERFLOW.test(body)) return 'overflow';
  if (status !== undefined)
    return status >= 500 || status === 408 || status === 409 ? 'unavailable' : 'rejected';
  if (BAD_KEY.test(body)) return 'auth';
  if (/rate[ _]limit|"code":\s*"?429\b/i.test(body)) return 'rate_limit';
  return BAD_REQUEST.test(body) ? 'rejected' : 'unavailable';
}

function retryAfterOf(headers: Headers, body: string): number | undefined {
  const exact = Number.parseFloat(headers.get('retry-after-ms') ?? '');
  if (exact >= 0) return exact;
  const value = headers.get('retry-after') ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? '';
  const ms = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function hostOf(connection: Connection): string {
  return new URL(connection.baseUrl).host;
}

function checkAddress({ baseUrl, model }: Connection): string {
  return `Check the address (${baseUrl}; many end in /v1), the provider and the model (${model}) with \`moss config\`.`;
}

function adviceFor(kind: FailureKind, connection: Connection): [what: string, next: string] {
  const key = connection.from.apiKey;
  const advice: Record<FailureKind, [string, string]> = {
    auth: key
      ? [
          `refused the key from ${key}`,
          'Check the key and what it may use, or store another with `moss setup`.',
        ]
      : [
          'wants a key, and moss has none that belongs to it',
          'Run `moss setup`, or set MOSS_BASE_URL and MOSS_API_KEY together.',
        ],
    balance: [
      'says that the account has no balance or quota left',
      'Top up the account, or choose another model with -m.',
    ],
    rate_limit: [
      'is limiting the rate of requests',
      'Try again later, or name another model with --fallback.',
    ],
    overflow: [
      `says that the conversation is too long for ${connection.model}`,
      'Start a new one, or set the true limit: moss config set contextWindow TOKENS',
    ],
    unavailable: ['failed', 'Try again later, or name another model with --fallback.'],
    unreachable: [
      'cannot be reached',
      `Check that ${connection.baseUrl} is right and running, and your network and HTTPS_PROXY.`,
    ],
    rejected: ['rejected the request', checkAddress(connection)],
  };
  return advice[kind];
}

export function failure(
  kind: FailureKind,
  connection: Connection,
  detail: string,
  retryAfterMs?: number,
): ModelError {
  const [what, next] = adviceFor(kind, connection);
  return new ModelError(kind, `${hostOf(connection)} ${what}: ${detail}`, { next, retryAfterMs });
}

export function httpFailure(connection: Connection, { status, headers }: Response, body: string): ModelError {
  const location = headers.get('location');
  const words = location
    ? `It redirects to ${quote(location)}, and moss follows no redirect with a key.`
    : quote(body);
  return failure(
    kindOf(status, body),
    connection,
    `HTTP ${status}. ${words}`.trim(),
    retryAfterOf(headers, body),
  );
}

/** An error that came inside a stream, after a status of 200. */
export function streamFailure(connection: Connection, error: unknown): ModelError {
  const body = typeof error === 'string' ? error : JSON.stringify(error);
  return failure(kindOf(undefined, body), connection, quote(body));
}

/** A status of 200 with something other than events: an error in JSON, or a web page. */
export function notAStream(connection: Connection, body: string): ModelError {
  const parsed = parseJson(body);
  if (errorBody.safeParse(parsed).success) return streamFailure(connection, parsed);
  return failure('rejected', connection, `its answer is not a stream of events. ${quote(body)}`);
}

function rootCause(error: unknown): unknown {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

export function networkFailure(connection: Connection, error: unknown): ModelError {
  const cause = rootCause(error);
  const code = cause instanceof Error && 'code' in cause ? String(cause.code) : '';
  const detail = quote(messageOf(cause));
  if (/CERT|SIGNATURE|SSL/.test(code)) {
    return new ModelError('rejected', `No secure connection to ${hostOf(connection)}: ${detail}`, {
      next: "Check https:// against http://, and this machine's date. For a private authority, set NODE_EXTRA_CA_CERTS.",
    });
  }
  const isAbsent =
    /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|CONNECT_TIMEOUT|bad port|Proxy response/.test(
      code + detail,
    );
  return failure(isAbsent ? 'unreachable' : 'unavailable', connection, detail);
}
