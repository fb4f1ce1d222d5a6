import { decimal, type Format, FPS, Mark, PER_SECOND, textIn } from './format.ts';

const HEADER = /^(?:\[([^\]]+)\] )?\[ ?[A-Z]+\] \[[\d.]+\] \[([^\]]+)\]: /;
// Only the output side: `input fps`, `Sub img fps` and a codec's first `fps` are what a node was given.
const OUTPUT_RATE =
  /(?:\bout fps|(?<!\bsub )\bsmart fps|\bpub \w{1,16}, fps|\bpub img fps)(?::| =)? {0,8}\[?([-+]?(?:\d|nan|inf)[\w.+-]*)/i;
const CODEC = /\bpub (?:\w{1,16},|img) fps/i;
const CODEC_PERIOD_MS = 5000;
const NOT_YET = -1;
const TIMES = [
  ['latency', /\binfer time ms: ([^\s,]+)/],
  ['preprocess', /\bpre ?process time ms: ([^\s,]+)/],
  ['postprocess', /\bpost ?process time ms: ([^\s,]+)/],
  ['comm_delay', /\bcomm delay \[([^\s\]]+)\]ms/],
  ['codec_delay', /\bcodec delay \[([^\s\]]+)\]ms/],
] as const;
const MOST_NODES = 1000;

export const tros: Format = {
  metrics: [FPS, ...TIMES.map(([metric]) => metric)],
  countsFrames: false,
  ...PER_SECOND,
  // A detector prints the times of the one frame at which its report fell due.
  digests: {
    latency: 'spot',
    preprocess: 'spot',
    postprocess: 'spot',
    comm_delay: 'average',
    codec_delay: 'average',
  },
  leaves: /\b(?:input|sub \w{1,16},?) fps/i,
  start(emit) {
    const codecs = new Set<string>();
    let hasStarted = false;
    const firstProcess = new Map<string, string>();

    /** Two processes may log under one node name, and one's reports must not fill the other's silence. */
    function seriesOf(node: string, process: string): string {
      if (!firstProcess.has(node) && firstProcess.size < MOST_NODES) firstProcess.set(node, process);
      return (firstProcess.get(node) ?? process) === process ? node : `${node}@${process}`;
    }

    return (line) => {
      const rate = textIn(line, OUTPUT_RATE);
      if (rate === undefined) return;
      const [, process = '', node = ''] = HEADER.exec(line) ?? [];
      const series = seriesOf(node, process);
      if (CODEC.test(line) && !codecs.has(series) && codecs.size < MOST_NODES) {
        codecs.add(series);
        emit(Mark.timer, CODEC_PERIOD_MS, series);
      }
      if (decimal(rate) >= 0) hasStarted = true;
      else emit(Mark.waiting, 1, series);
      if (decimal(rate) !== NOT_YET) emit(FPS, rate, series);
      // Until some node has a rate, a time must not begin the measured interval.
      if (hasStarted) for (const [metric, pattern] of TIMES) emit(metric, textIn(line, pattern), series);
    };
  },
};
