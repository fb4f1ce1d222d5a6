import { type Format, FPS, Mark, PER_FRAME, subject, textIn } from './format.ts';

const RUN = /\bElapse Time = ([^\s,]+), FPS = (\S+)/;
const AVERAGES = [
  ['latency', /\bAvg (?:elapse )?Time (?:= )?([^\s,]+)/],
  [FPS, /\bAvg FPS = (\S+)/],
] as const;

/** `rknn_benchmark`, and the demos that share its loop. Each rate is 1000 over one run's time. */
export const rknn: Format = {
  metrics: [FPS, 'latency'],
  countsFrames: false,
  ...PER_FRAME,
  rateCovers: 'frame',
  leaves: /\bElapse Time = |\bAvg FPS = /,
  start(emit) {
    let [isWarmingUp, isKnown, hasRuns] = [false, false, false];
    return (line) => {
      if (/\b(?:Warmup|Begin perf) \.\.\./.test(line))
        [isWarmingUp, isKnown] = [line.includes('Warmup'), true];
      const [, time, rate] = RUN.exec(line) ?? [];
      if (time !== undefined && !isWarmingUp) {
        hasRuns = true;
        emit('latency', time);
        emit(FPS, rate);
      }
      // The closing averages only repeat the runs. Any program may print `Avg FPS = `.
      if (hasRuns || !(isKnown || line.includes('Avg Time '))) return;
      for (const [metric, pattern] of AVERAGES) {
        const average = textIn(line, pattern);
        if (average !== undefined) emit(Mark.running, 1, subject(metric));
        emit(metric, average);
      }
    };
  },
};
