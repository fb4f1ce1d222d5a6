import { type Format, FPS, Mark, numberIn, SUMMARY, textIn } from './format.ts';

const LATENCY = /\bAverage\s+latency\s+is:\s*(\S+(?: +\S+)?)/;
const RATE = /\bFrame\s+rate\s+is:\s*(\S+)\s*FPS/;
const FRAMES = /\bFrame\s+count\s+is:\s*(\d+)/;
// A line every 200 frames tells of all the frames so far. Only its extremes are not in the summary.
const FRAMES_SO_FAR = /\bFrame count: (\d+),/;
const HIGHEST = /\bthread max latency: ([^,]+)/;
const LOWEST = /\bthread min latency: ([^,]+)/;

export const hrtModelExec: Format = {
  metrics: [FPS, 'latency'],
  countsFrames: false,
  ...SUMMARY,
  digests: { latency: 'average', [FPS]: 'average' },
  leaves: /\bFrame totally latency\b/,
  start(emit) {
    let covered = 0;
    return (line) => {
      covered = numberIn(line, FRAMES_SO_FAR) || covered;
      if (numberIn(line, FRAMES) > covered) emit(Mark.partial, 1, 'latency');
      const mean = textIn(line, LATENCY);
      if (mean !== undefined) covered = 0;
      emit('latency', mean);
      emit('latency.max', textIn(line, HIGHEST));
      emit('latency.min', textIn(line, LOWEST));
      emit(FPS, textIn(line, RATE));
    };
  },
};
