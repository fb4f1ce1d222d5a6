import { type Format, FPS, numberIn, textIn, SUMMARY } from './format.ts';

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
// TensorRT 7 prints a figure a line, under a heading. `Enqueue Time` and `GPU Compute` have the same lines.
const HEADING = /\[I\] (Host [Ll]atency|Enqueue Time|GPU Compute)\s*$/;
const FIGURE = /\[I\] (min|max|mean|median|percentile): (\S+ \w+)(?: at ([\d.]+)%)?/;
const OLD_THROUGHPUT = /\[I\] throughput: (\S+) qps/;
const STATS: Record<string, string> = { min: '.min', max: '.max', mean: '', median: '.p50' };

export const trtexec: Format = {
  metrics: [FPS, 'latency'],
  countsFrames: false,
  ...SUMMARY,
  digests: { latency: 'average', [FPS]: 'average' },
  // Its options, and the times of the parts of a query.
  leaves: /\[[IVW]\] /,
  start(emit) {
    let heading = '';
    return (line) => {
      emit(FPS, textIn(line, THROUGHPUT));
      if (line.includes(LATENCY))
        for (const [metric, pattern] of FIGURES) emit(metric, textIn(line, pattern));
      heading = textIn(line, HEADING) ?? heading;
      const [, name = '', time, percent] = (heading.startsWith('Host') && FIGURE.exec(line)) || [];
      emit(`latency${STATS[name] ?? `.p${percent}`}`, time);
      // With an explicit batch it counts no queries, and prints 0.
      if (numberIn(line, OLD_THROUGHPUT) !== 0) emit(FPS, textIn(line, OLD_THROUGHPUT));
    };
  },
};
