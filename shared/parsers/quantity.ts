// A number as a log prints it, in the unit of its metric's samples.
import { decimal, FPS } from './format.ts';
import { unitOf } from './metrics.ts';

const IN_MS: [spelling: RegExp, scale: number][] = [
  [/^(?:ms|msecs?|millis|milliseconds?|毫秒)$/i, 1],
  [/^(?:s|secs?|seconds?|秒)$/i, 1000],
  [/^(?:[uµμ]s|[uµμ]secs?|micros|microseconds?|微秒)$/i, 1e-3],
  [/^(?:ns|nsecs?|nanos|nanoseconds?|纳秒)$/i, 1e-6],
  [/^(?:mins?|minutes?|分钟)$/i, 60_000],
];
const NUMBER_AND_UNIT = /^([-+]?[\d.]+(?:e[-+]?\d+)?) ?(\p{L}*)$/iu;
/** `latency=2.5 min=1` names another metric. */
const NEXT_WORD = /^[ \t]{0,8}[([]?(\p{L}{1,12})(?![\p{L}\p{N}_]|[ \t]{0,8}[=:])/u;

function scaleOf(metric: string, unit: string): number | undefined {
  if (metric === FPS) return /^(?:fps|hz)$/i.test(unit) ? 1 : undefined;
  return unitOf(metric) === 'ms' ? IN_MS.find(([spelling]) => spelling.test(unit))?.[1] : undefined;
}

/** NaN for what is no number, or has a unit that the metric cannot have. */
export function quantityOf(metric: string, text: string): number {
  const [, amount, unit = ''] = NUMBER_AND_UNIT.exec(text.trim()) ?? [];
  const scale = unit === '' ? 1 : (scaleOf(metric, unit) ?? NaN);
  return scale === 1 ? decimal(amount) : Number((decimal(amount) * scale).toPrecision(15));
}

/** The value with the unit, if any, that `after` begins with: `2.5 s` is not 2.5 ms. */
export function withUnit(metric: string, value: string, after: string): string {
  const word = NEXT_WORD.exec(after)?.[1];
  return word !== undefined && scaleOf(metric, word) !== undefined ? `${value} ${word}` : value;
}
