// When a service that has ended is started again.
import { parseDuration } from '../../shared/duration.ts';

const FIRST_PAUSE_MS = parseDuration(process.env.MOSS_SERVICE_PAUSE ?? '') ?? 500;
const MOST_RETRIES = 6;
/** A start that lasts this long has worked, and the count begins again. */
const STEADY_MS = 60_000;

/** `retries` counts those in a row so far. No pause means that the service has failed. */
export function afterEnd(retries: number, livedMs: number): { retries: number; pauseMs?: number } {
  const before = livedMs >= STEADY_MS ? 0 : retries;
  if (before >= MOST_RETRIES) return { retries: before };
  return { retries: before + 1, pauseMs: FIRST_PAUSE_MS * 2 ** before };
}
