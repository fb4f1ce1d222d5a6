import { type Format, SUMMARY, textIn } from './format.ts';

// The profiler's `Timings (microseconds): count=…` and `Memory (bytes): count=…` are something else.
const RUNS = /(?:^ *|INFO: |tflite *: )count=\d+(?: first=| curr=|\s*$)/;
const FIGURES = [
  ['latency', /\bavg=(\S+)/],
  ['latency.min', /\bmin=(\S+)/],
  ['latency.max', /\bmax=(\S+)/],
  ['latency.stddev', /\bstd=(\S+)/],
  ['latency.p50', /\bmedian=(\S+)/],
  ['latency.p95', /\bp95=(\S+)/],
] as const;
/** All that is printed of one run, or of several that took the same time. */
const ONLY = /\bcurr=([^\s(]+)(?:\(all same\))?\s*$/;
const CLOSING = /\b[Ii]nference timings in us: .{0,200}(?:Inference \(avg\)|no stats|Inference): (\S+)/;

/** TFLite's `benchmark_model`. It prints its statistics twice, in µs: for the warm-up, and then for the runs. */
export const tflite: Format = {
  metrics: ['latency'],
  countsFrames: false,
  ...SUMMARY,
  digests: { latency: 'average' },
  leaves: /\bInter-run delay\b/,
  start(emit) {
    let printed = 0;
    const emitTime = (metric: string, time: string | undefined): void => emit(metric, time && `${time} us`);
    return (line) => {
      if (line.includes('Initialized session in')) printed = 0;
      if (RUNS.test(line) && ++printed % 2 === 0) {
        const only = textIn(line, ONLY);
        for (const [metric, pattern] of FIGURES) {
          emitTime(metric, textIn(line, pattern) ?? (only && metric === 'latency.stddev' ? '0' : only));
        }
      }
      const mean = textIn(line, CLOSING);
      if (mean === undefined) return;
      if (printed < 2) emitTime('latency', mean);
      printed = 0;
    };
  },
};
