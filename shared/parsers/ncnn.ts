import { type Format, SUMMARY } from './format.ts';

// Language models have two lines, `name (prefill)` and `name  (decode)`.
const MODEL = /(?:^|\s)(\S{1,128})(?: {1,4}\((\w{1,16})\))? {2}min = *(\S+) +max = *(\S+) +avg = *(\S+) *$/;

/** `benchncnn`: a line for each model, in ms. */
export const ncnn: Format = {
  metrics: ['latency'],
  countsFrames: false,
  ...SUMMARY,
  digests: { latency: 'average' },
  start: (emit) => (line) => {
    const [, model, stage, min, max, mean] = (line.includes(' avg =') && MODEL.exec(line)) || [];
    if (mean === undefined) return;
    const series = stage === undefined ? model : `${model} ${stage}`;
    emit('latency', `${mean} ms`, series);
    emit('latency.min', `${min} ms`, series);
    emit('latency.max', `${max} ms`, series);
  },
};
