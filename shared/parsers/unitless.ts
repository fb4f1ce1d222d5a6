// A time without its unit is taken for ms, but Python's clocks and ROS's tools give seconds.
import { type Emit, Mark, subject } from './format.ts';
import { unitOf } from './metrics.ts';

const SAYS_MS = /(?<![a-z])(?:ms|msecs?|millis\w{0,8})(?![a-z])|毫秒/i;
const SAYS_SECONDS = /^ ?(?:s|secs?|seconds?|秒)(?![a-z])/i;
const ANY_TIME = 1e9;

/** Marks a metric once, if a value of it may be in seconds. One of `below` or more is taken not to be. */
export function unitWatcher(emit: Emit, below = 1): (metric: string, value: string, line: string) => void {
  const marked = new Set<string>();
  return (metric, value, line) => {
    if (marked.has(metric) || !(Number(value) > 0)) return;
    const isSeconds = SAYS_SECONDS.test(line.slice(line.lastIndexOf(value) + value.length));
    if (!isSeconds && (Number(value) >= below || SAYS_MS.test(line))) return;
    if (metric.endsWith('_ms') || !['', 'ms'].includes(unitOf(metric))) return;
    marked.add(metric);
    emit(Mark.unitless, isSeconds ? ANY_TIME : below, subject(metric));
  };
}
