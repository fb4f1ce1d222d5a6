import { decimal, type Format, FPS, FRAME, Mark, numberIn, PER_FRAME, textIn } from './format.ts';

// `0: 480x640 2 persons, 38.2ms` from a stream, or `video 1/1 (frame 3/90) /a.mp4: 384x640 …` from a file.
const RESULT = /^(?:(\d{1,4})|(?:video|image) \d+\/\d+ [^\n]{1,1024}?): \d+x\d+ /;
const INFERENCE = /[ ,]([^\s,]{1,24})ms$/;
/** YOLOv5 up to 6.1 gives seconds. */
const DONE = / Done\. \((\S{1,24})s\)$/;
const SPEED = /^Speed: (\S+)ms pre-?process, \S+ms inference, (?:\S+ms loss, )?(\S+)ms (?:postprocess|NMS)/;
// A solution numbers its frames where a prediction numbers its streams, and its first line lacks the model's time.
const NUMBERED = /^([1-9]\d*): \d+x\d+ [\d.]+ms(?:,|\s*$)/;
const SOLUTION = /^Speed: (\S+)ms (?:track|predict), (\S+)ms solution/;
const BATCH = /\bat shape \((\d+),/;
const LARGEST_BATCH = 1024;

/** In ms, or as it was printed if it is no number. */
function timeIn(line: string): string | undefined {
  const seconds = textIn(line, DONE);
  if (seconds === undefined) return textIn(line, INFERENCE);
  return Number.isNaN(decimal(seconds)) ? seconds : String(decimal(seconds) * 1000);
}

/**
 * The rate is counted: 1000 over the sum of the times leaves out capture, drawing and waiting. Each printed time is
 * a batch's time divided by its size, and a frame waits for its whole batch.
 */
export const ultralytics: Format = {
  metrics: [FPS, 'latency', 'inference', 'preprocess', 'postprocess'],
  countsFrames: true,
  ...PER_FRAME,
  digests: { preprocess: 'average', postprocess: 'average' },
  start(emit) {
    // Times wait here until the size of their batch is known.
    const held: { time: string; stream: string | undefined }[] = [];
    let [size, lastIndex, results] = [Infinity, -1, 0];
    let slowestOfFiles = 0;

    const whole = (time: string, batch: number): number | string =>
      Number.isNaN(decimal(time)) ? time : Number((decimal(time) * batch).toPrecision(12));

    function emitTime(time: number | string, stream?: string): void {
      emit('latency', time, stream);
      emit('inference', time, stream);
    }

    function release(): void {
      if (held.length > 0) size = lastIndex + 1;
      for (const { time, stream } of held.splice(0)) emitTime(whole(time, size), stream);
    }

    function readResult(time: string, stream: string | undefined): void {
      results++;
      emit(FRAME, 1, stream);
      if (stream === undefined) {
        slowestOfFiles = Math.max(slowestOfFiles, decimal(time) || 0);
        return emitTime(time);
      }
      if (Number(stream) <= lastIndex) release();
      lastIndex = Number(stream);
      held.push({ time, stream });
      if (lastIndex + 1 === size || held.length >= LARGEST_BATCH) release();
    }

    function readSpeed(times: Record<string, string>, batch: number): void {
      release();
      // The lines of a file do not show their batch, so it is known only now.
      if (batch > 1 && slowestOfFiles > 0) emitTime(slowestOfFiles * batch);
      for (const [metric, time] of Object.entries(times)) {
        emit(metric, whole(time, batch));
        // The average of one batch is that batch's own time.
        if (results > batch) emit(Mark.partial, 1, metric);
        else for (const stat of ['min', 'max']) emit(`${metric}.${stat}`, whole(time, batch));
      }
      results = slowestOfFiles = 0;
    }

    return (line) => {
      const [, model, solution] = SOLUTION.exec(line) ?? [];
      if (model && solution) {
        emit(FRAME, 1);
        emit('latency', Number((decimal(model) + decimal(solution)).toPrecision(12)));
        emit('inference', model);
      }
      const isSolution = numberIn(line, NUMBERED) > lastIndex + 1;
      const result = isSolution ? null : RESULT.exec(line);
      const time = result && timeIn(line.trimEnd());
      if (result && time) readResult(time, result[1]);
      const [, preprocess, postprocess] = SPEED.exec(line) ?? [];
      if (preprocess && postprocess) readSpeed({ preprocess, postprocess }, numberIn(line, BATCH) || 1);
    };
  },
};
