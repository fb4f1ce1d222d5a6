// The names of metrics, and the units that their samples are in.
import { FPS, FRAME } from './format.ts';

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

/** What the agent reads of each process and busy thread of a job, about once a second. They explain, and no criterion reads them. */
export const USAGE_METRICS: ReadonlyMap<string, string> = new Map([
  ['process_cpu', '%'],
  ['process_wait', '%'],
  ['process_rss', 'MB'],
  ['process_read', 'MB/s'],
  ['process_write', 'MB/s'],
  ['thread_cpu', '%'],
  ['thread_wait', '%'],
  ['thread_io', 'MB/s'],
  ['job_disk_wait', '%'],
]);

/** Names are compared in lower case. */
export const METRIC_NAME = /^[\p{L}_][\p{L}\p{N}_-]{0,63}$/u;

const TIME = /(?:^|_)(?:latency|delay|ms)$|^(?:pre|post)process$|^inference$/;

/** Empty where moss cannot know it. */
export function unitOf(metric: string): string {
  if (metric === FPS) return 'fps';
  return BOARD_METRICS.get(metric) ?? (TIME.test(metric.replace(/\..*/, '')) ? 'ms' : '');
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
