import { type Format, FPS, FRAME, numberIn, PER_SECOND } from './format.ts';

// The printed figure averages 8 s and counts dropped frames too. Each `<` is a frame that arrived;
// a compressed stream prints the frame's type instead.
const MARKS = /^(?:[<KPB]+(?= [\d.]+ fps)|<+$)/;
const DROPPED = /\bdropped buffers: (\d+)/;

export const v4l2: Format = {
  metrics: [FPS, 'dropped'],
  countsFrames: true,
  ...PER_SECOND,
  start(emit) {
    let dropped = 0;
    return (line) => {
      const marks = MARKS.exec(line)?.[0];
      if (marks === undefined) return;
      dropped += numberIn(line, DROPPED) || 0;
      emit(FRAME, marks.length);
      emit('dropped', dropped);
    };
  },
};
