import { type Format, FPS, numberIn, SUMMARY } from './format.ts';

const THROUGHPUT = /\[I\] Throughput: ([\d.e+]+) qps/;
// `[I] ` comes right before the word, which keeps out `H2D Latency:` and `D2H Latency:`.
const LATENCY = '[I] Latency: min = ';
const FIGURES = [
  ['latency', /\bmean = ([\d.e+-]+) ms/],
  ['latency.min', /\bmin = ([\d.e+-]+) ms/],
  ['latency.max', /\bmax = ([\d.e+-]+) ms/],
  ['latency.p50', /\bmedian = ([\d.e+-]+) ms/],
  ['latency.p90', /\bpercentile\(90%\) = ([\d.e+-]+) ms/],
  ['latency.p95', /\bpercentile\(95%\) = ([\d.e+-]+) ms/],
  ['latency.p99', /\bpercentile\(99%\) = ([\d.e+-]+) ms/],
] as const;

export const trtexec: Format = {
  metrics: [FPS, 'latency'],
  countsFrames: false,
  ...SUMMARY,
  start: (emit) => (line) => {
    emit(FPS, numberIn(line, THROUGHPUT));
    if (line.includes(LATENCY))
      for (const [metric, pattern] of FIGURES) emit(metric, numberIn(line, pattern));
  },
};
