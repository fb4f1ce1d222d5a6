import { type Format, FPS, Mark, numberIn, PER_SECOND } from './format.ts';

const HEADER = /^(?:\[([^\]]+)\] )?\[ ?[A-Z]+\] \[[\d.]+\] \[([^\]]+)\]: /;
const DIED = /^\[ERROR\] \[([^\]]+)\]: process has died /;
// Only the output side: `input fps`, `Sub img fps` and a codec's first `fps` are what a node was given.
const OUTPUT_RATE = /(?:\bout fps:|\bSmart fps(?::| =)?|\bpub \w{1,16}, fps:|\bPub img fps) \[?(-?[\d.]+)/;
const TIMES = [
  ['latency', /\binfer time ms: (-?[\d.]+)/],
  ['preprocess', /\bpre ?process time ms: (-?[\d.]+)/],
  ['postprocess', /\bpost ?process time ms: (-?[\d.]+)/],
  ['comm_delay', /\bcomm delay \[(-?[\d.]+)\]ms/],
  ['codec_delay', /\bcodec delay \[(-?[\d.]+)\]ms/],
] as const;
const MOST_NODES = 1000;

export const tros: Format = {
  metrics: [FPS, ...TIMES.map(([metric]) => metric)],
  countsFrames: false,
  ...PER_SECOND,
  start(emit) {
    const firstProcess = new Map<string, string>();

    /** Two processes may log under one node name, and one's reports must not fill the other's silence. */
    function seriesOf(node: string, process: string): string {
      if (!firstProcess.has(node) && firstProcess.size < MOST_NODES) firstProcess.set(node, process);
      return (firstProcess.get(node) ?? process) === process ? node : `${node}@${process}`;
    }

    return (line) => {
      const dead = DIED.exec(line)?.[1];
      if (dead !== undefined) return emit(Mark.died, 1, dead);
      const rate = numberIn(line, OUTPUT_RATE);
      if (Number.isNaN(rate)) return;
      const [, process = '', node = ''] = HEADER.exec(line) ?? [];
      const series = seriesOf(node, process);
      if (rate < 0) return emit(Mark.waiting, 1, series);
      emit(FPS, rate, series);
      for (const [metric, pattern] of TIMES) emit(metric, numberIn(line, pattern), series);
    };
  },
};
