// The one retry policy. Every wait is announced, and ends when the signal does.
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../shared/duration.ts';
import type { RetrySettings } from '../config/settings.ts';
import { ModelError } from './failure.ts';
import type { ReplyOptions } from './model.ts';

const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_WAIT_MS = 600_000;

export interface RetryPolicy extends Pick<RetrySettings, 'max' | 'firstDelayMs'> {
  /** Before the first answer, an address where nothing listens is a mistake; afterwards, an outage. */
  hasAnswered: boolean;
}

function mayPass({ kind }: ModelError, policy: RetryPolicy): boolean {
  return kind === 'rate_limit' || kind === 'unavailable' || (kind === 'unreachable' && policy.hasAnswered);
}

function delayAfter(error: ModelError, attempt: number, policy: RetryPolicy): number {
  const { kind, message, next, retryAfterMs } = error;
  if (retryAfterMs !== undefined && retryAfterMs > LONGEST_WAIT_MS) {
    throw new ModelError(kind, `${message} (It asks for a wait of ${formatDuration(retryAfterMs)}.)`, {
      next,
      retryAfterMs,
    });
  }
  // Most limits count by the minute, so the waits for one must add up to more than that.
  const first = policy.firstDelayMs * (kind === 'rate_limit' ? 4 : 1);
  const backoff = Math.min(first * 2 ** (attempt - 1), LONGEST_BACKOFF_MS);
  // The spread keeps runs that failed together from coming back together.
  return Math.round(retryAfterMs ?? backoff * (0.75 + Math.random() / 4));
}

export async function withRetries<T>(
  send: () => Promise<T>,
  policy: RetryPolicy,
  options: ReplyOptions,
): Promise<T> {
  const { signal, onEvent } = options;
  for (let attempt = 1; ; attempt++) {
    signal?.throwIfAborted();
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof ModelError) || !mayPass(error, policy) || attempt > policy.max) throw error;
      if (error.kind !== 'rate_limit' && attempt > (options.mostRetries ?? Infinity)) throw error;
      const delayMs = delayAfter(error, attempt, policy);
      onEvent?.({
        type: 'retry',
        attempt: attempt + 1,
        maxAttempts: policy.max + 1,
        delayMs,
        reason: error.message,
      });
      await sleep(delayMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }
}
