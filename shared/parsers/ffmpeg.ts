import { type Format, FPS, FRAME, growth, numberIn, TWICE_A_SECOND } from './format.ts';

// `fps=` is an average since the start, and rounded. The change in `frame=` is exact.
const PROGRESS = /(?:^|\s)frame= {0,8}(\d+) fps=/;
const DUPLICATED = /\bdup=(\d+)/;
const DROPPED = /\bdrop=(\d+)/;

export const ffmpeg: Format = {
  metrics: [FPS, 'dropped', 'duplicated'],
  countsFrames: true,
  ...TWICE_A_SECOND,
  start(emit) {
    const written = growth();
    const copied = growth();
    // Copies are counted before the encoder writes them, so they may outrun one report's frames.
    let owed = 0;
    return (line) => {
      const total = numberIn(line, PROGRESS);
      if (!(total > 0)) return;
      const duplicated = numberIn(line, DUPLICATED) || 0;
      // A stalled camera's last frame, repeated to fill the output's rate, is no new frame.
      const fresh = written(total) - copied(duplicated) - owed;
      owed = Math.max(0, -fresh);
      emit(FRAME, Math.max(0, fresh));
      emit('duplicated', duplicated);
      emit('dropped', numberIn(line, DROPPED) || 0);
    };
  },
};
