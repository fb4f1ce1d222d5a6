// Whether a long measurement's samples will fit, told in its first seconds and not after days.
import { formatDuration } from '../../shared/duration.ts';

const SPAN_MS = 3000;

/**
 * Call the result with the bytes of samples so far. It throws if they will pass the limit before `lengthMs` is
 * over. It goes by the slower of the first two spans, so that a burst at the start refuses nothing.
 */
export function forecast(lengthMs: number, limitBytes: number): (bytes: number, nowMs: number) => void {
  const rates: number[] = [];
  let from: { bytes: number; nowMs: number } | undefined;
  return (bytes, nowMs) => {
    from ??= { bytes, nowMs };
    if (rates.length === 2 || nowMs - from.nowMs < SPAN_MS) return;
    rates.push((bytes - from.bytes) / (nowMs - from.nowMs));
    from = { bytes, nowMs };
    const lastsMs = limitBytes / Math.min(...rates);
    if (rates.length < 2 || lastsMs >= lengthMs) return;
    throw new Error(
      `its samples would reach the limit of ${limitBytes / 2 ** 20} MB after about ${formatDuration(lastsMs)}, ` +
        `and it is to run for ${formatDuration(lengthMs)}. Shorten it, or print fewer values`,
    );
  };
}
