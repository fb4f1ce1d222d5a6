import { decimal, type Format, FPS, FRAME, PER_FRAME } from './format.ts';

// `0: 480x640 2 persons, 38.2ms` from a stream, or `video 1/1 (frame 3/90) /a.mp4: 384x640 …` from a file.
const RESULT = /^(?:(\d{1,4})|(?:video|image) \d+\/\d+ [^\n]{1,1024}?): \d+x\d+ /;
const INFERENCE = /[ ,]([\d.]{1,12})ms$/;
const SPEED = /^Speed: ([\d.]+)ms preprocess, [\d.]+ms inference, (?:[\d.]+ms loss, )?([\d.]+)ms postprocess/;

/** The rate is counted: 1000 over the sum of the times leaves out capture, drawing and waiting. */
export const ultralytics: Format = {
  metrics: [FPS, 'latency', 'inference', 'preprocess', 'postprocess'],
  countsFrames: true,
  ...PER_FRAME,
  start: (emit) => (line) => {
    const result = RESULT.exec(line);
    const time = result && INFERENCE.exec(line.trimEnd());
    if (result && time) {
      emit(FRAME, 1, result[1]);
      emit('latency', decimal(time[1]), result[1]);
      emit('inference', decimal(time[1]), result[1]);
    }
    const [, before, after] = SPEED.exec(line) ?? [];
    emit('preprocess', decimal(before));
    emit('postprocess', decimal(after));
  },
};
