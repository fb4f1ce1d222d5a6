import { type Format, FPS, FRAME, PER_FRAME } from './format.ts';

// The printed rate is that of one frame, and 0.00 for the first, so the lines are counted instead.
const FRAME_LINE = /^#\d+ \([\d.]+ fps\)/;

export const rpicam: Format = {
  metrics: [FPS],
  countsFrames: true,
  ...PER_FRAME,
  start: (emit) => (line) => {
    if (FRAME_LINE.test(line)) emit(FRAME, 1);
  },
};
