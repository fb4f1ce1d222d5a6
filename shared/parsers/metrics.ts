// The names of metrics, and the units that their samples are in.
import { FPS } from './format.ts';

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
  ['job_cpu', '%'],
  ['job_rss', 'MB'],
]);

/** Names are compared in lower case. */
export const METRIC_NAME = /^[\p{L}_][\p{L}\p{N}_-]{0,63}$/u;

const TIME = /(?:^|_)(?:latency|delay|ms)$|^latency\.|^(?:pre|post)process$|^inference$/;

/** Empty where moss cannot know it. */
export function unitOf(metric: string): string {
  if (metric === FPS) return 'fps';
  return BOARD_METRICS.get(metric) ?? (TIME.test(metric) ? 'ms' : '');
}
