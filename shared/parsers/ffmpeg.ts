import { type Format, FPS, FRAME, Mark, numberIn, TWICE_A_SECOND } from './format.ts';

// `fps=` is an average since the start, and rounded. The change in `frame=` is exact.
const PROGRESS = /(?:^|\s)frame= {0,8}(\d+) fps=/;
const DUPLICATED = /\bdup=(\d+)/;
const DROPPED = /\bdrop=(\d+)/;

export const ffmpeg: Format = {
  metrics: [FPS, 'dropped', 'duplicated'],
  countsFrames: true,
  ...TWICE_A_SECOND,
  leaves: /\bframe= *\d|\bStream #|\btbr\b/,
  start(emit) {
    let written = 0;
    let counted = 0;
    return (line) => {
      const total = numberIn(line, PROGRESS);
      if (!(total > 0)) return;
      if (total < written) {
        emit(Mark.rewound, 1, FPS);
        counted = 0;
      }
      written = total;
      const duplicated = numberIn(line, DUPLICATED) || 0;
      // A stalled camera's last frame, repeated to fill the output's rate, is no new frame. Copies are
      // counted before the encoder writes them, so for a moment they may outrun the total.
      const fresh = Math.max(0, total - duplicated - counted);
      counted += fresh;
      emit(FRAME, fresh);
      emit('duplicated', duplicated);
      emit('dropped', numberIn(line, DROPPED) || 0);
    };
  },
};
