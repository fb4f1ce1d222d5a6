import { type Format, FPS, textIn, SUMMARY } from './format.ts';

const THROUGHPUT = /\[I\] Throughput: (\S+) qps/;
// `[I] ` comes right before the word, which keeps out `H2D Latency:` and `D2H Latency:`.
const LATENCY = '[I] Latency: min = ';
const FIGURES = [
  ['latency', /\bmean = (\S+ \w+)/],
  ['latency.min', /\bmin = (\S+ \w+)/],
  ['latency.max', /\bmax = (\S+ \w+)/],
  ['latency.p50', /\bmedian = (\S+ \w+)/],
  ['latency.p90', /\bpercentile\(90%\) = (\S+ \w+)/],
  ['latency.p95', /\bpercentile\(95%\) = (\S+ \w+)/],
  ['latency.p99', /\bpercentile\(99%\) = (\S+ \w+)/],
] as const;

export const trtexec: Format = {
  metrics: [FPS, 'latency'],
  countsFrames: false,
  ...SUMMARY,
  digests: { latency: 'average', [FPS]: 'average' },
  // Its options, and the times of the parts of a query.
  leaves: /\[[IVW]\] /,
  start: (emit) => (line) => {
    emit(FPS, textIn(line, THROUGHPUT));
    if (line.includes(LATENCY)) for (const [metric, pattern] of FIGURES) emit(metric, textIn(line, pattern));
  },
};
