import { type Format, FPS, numberIn, SUMMARY } from './format.ts';

// The `Frame count:` lines on the way are averages since the start, so only the summary is read.
const LATENCY = /\bAverage\s+latency\s+is:\s*([\d.]+)\s*ms/;
const RATE = /\bFrame\s+rate\s+is:\s*([\d.]+)\s*FPS/;

export const hrtModelExec: Format = {
  metrics: [FPS, 'latency'],
  countsFrames: false,
  ...SUMMARY,
  start: (emit) => (line) => {
    emit('latency', numberIn(line, LATENCY));
    emit(FPS, numberIn(line, RATE));
  },
};
