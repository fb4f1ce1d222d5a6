// The names of metrics, and the units that their samples are in.
import { refuse } from '../error.ts';
import { didYouMean } from '../spelling.ts';
import { FPS, FRAME } from './format.ts';
import { scaleBetween, unitNamed, type Units, UNIT_NAMES, unitsLike } from './units.ts';
import { namePattern } from '../name-pattern.ts';

/** What the agent itself measures. No log can write to these. */
export const BOARD_METRICS: ReadonlyMap<string, string> = new Map([
  ['cpu', '%'],
  ['mem', '%'],
  ['bpu', '%'],
  ['gpu', '%'],
  ['npu', '%'],
  ['temp', '°C'],
  ['temp_cpu', '°C'],
  ['temp_bpu', '°C'],
  ['temp_ddr', '°C'],
  ['cpu_freq', 'MHz'],
  ['throttled', ''],
  ['board_power', 'W'],
  ['job_cpu', '%'],
  ['job_rss', 'MB'],
]);

/** What the agent reads of each process and busy thread of a job, up to twice a second. They explain, and no criterion reads them. */
export const USAGE_METRICS: ReadonlyMap<string, string> = new Map([
  ['process_cpu', '%'],
  ['process_wait', '%'],
  ['process_rss', 'MB'],
  ['process_read', 'MB/s'],
  ['process_write', 'MB/s'],
  ['thread_cpu', '%'],
  ['thread_wait', '%'],
  ['thread_io', 'MB/s'],
  ['thread_blocked', '%'],
]);

/** Names are compared in lower case. */
export const METRIC_NAME = namePattern(String.raw`^[\p{L}_][\p{L}\p{N}_-]{0,63}$`);

const TIME = /(?:^|_)(?:latency|delay|ms)$|^(?:pre|post)process$|^inference$/;

/** `p99_us` is in µs, but `frames_per_s` is not in seconds. */
const SUFFIX = /(?<!per|frames|bytes|bits|_[kmg]?b)_(us|ns|s|secs?|seconds|[kmg]b)$/;

/** `latency.max` is in the unit of `latency`. */
const stem = (metric: string): string => (metric.includes('.') ? metric.replace(/\..*/, '') : metric);

/** The unit that the check says a metric is printed in. */
export function declaredUnit(metric: string, units: Units = {}): string | undefined {
  return Object.hasOwn(units, stem(metric)) ? units[stem(metric)] : undefined;
}

/** The unit of a metric's samples: the one that its name gives, else the declared one. Empty where there is neither. */
export function unitOf(metric: string, units?: Units): string {
  if (metric === FPS) return 'fps';
  const name = stem(metric);
  const known = BOARD_METRICS.get(metric) ?? (TIME.test(name) ? 'ms' : undefined);
  const suffix = known === undefined ? SUFFIX.exec(name)?.[1] : undefined;
  return known ?? (suffix && unitNamed(suffix)) ?? declaredUnit(name, units) ?? '';
}

/** moss's spelling of a unit that a check gives a metric. Throws if there is no such unit, or it does not fit. */
export function fittingUnit(metric: string, written: string): string {
  const [unit, own] = [unitNamed(written.normalize('NFKC')), unitOf(metric)];
  const next = `Use ${(own === '' ? UNIT_NAMES : unitsLike(own)).join(', ')}, or leave the unit out.`;
  if (BOARD_METRICS.has(metric)) refuse(`The board itself measures "${metric}".`, 'Choose another name.');
  if (unit === undefined) refuse(`There is no unit "${written}".${didYouMean(written, UNIT_NAMES)}`, next);
  if (own !== '' && scaleBetween(unit, own) === undefined) {
    refuse(`The unit ${unit} does not fit ${metric}, which is measured in ${own}.`, next);
  }
  return unit;
}

const HIGHEST_RATE = 1e6;
const LONGEST_TIME_MS = 1e9;
const SENSOR_RANGES: Record<string, [low: number, high: number]> = {
  '%': [0, 100],
  '°C': [-60, 200],
  MHz: [1, 20_000],
};

/** The values that a metric can have. Real logs hold `fps = -1774563328`, and real drivers a load of 20000%. */
export function possibleRange(metric: string): [low: number, high: number] {
  if (metric === FRAME || metric === FPS) return [0, HIGHEST_RATE];
  const unit = unitOf(metric);
  if (!BOARD_METRICS.has(metric)) return unit === 'ms' ? [0, LONGEST_TIME_MS] : [-Infinity, Infinity];
  // A share of one core, of which a workload may use several.
  return metric === 'job_cpu' ? [0, Infinity] : (SENSOR_RANGES[unit] ?? [0, Infinity]);
}
