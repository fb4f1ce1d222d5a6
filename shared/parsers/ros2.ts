import { type Format, FPS, Mark, numberIn, PER_SECOND } from './format.ts';

const RATE = /\baverage rate: ([\d.]+)/;
const WINDOW = /\bstd dev: [\d.]{1,20}s window: (\d+)/;
const DELAY = /\baverage delay: (-?[\d.]+)/;

/** The longest average, in seconds, that still shows a stall: 2, and room for `--window 60` at 29 Hz. */
const LONGEST_AVERAGE = 2.2;
/** Reports are a second apart. If the average grew by much less, old messages have begun to leave it. */
const LEAST_GROWTH = 0.5;

export const ros2Hz: Format = {
  metrics: [FPS],
  countsFrames: false,
  ...PER_SECOND,
  start(emit) {
    let rate = NaN;
    let previous = { messages: 0, seconds: 0 };
    return (line) => {
      const messages = numberIn(line, WINDOW);
      if (Number.isNaN(messages)) {
        if (RATE.test(line)) rate = numberIn(line, RATE);
        return;
      }
      if (!(rate > 0)) return;
      const seconds = messages / rate;
      if (messages > previous.messages && seconds - previous.seconds >= LEAST_GROWTH) {
        emit(FPS, (messages - previous.messages) / (seconds - previous.seconds));
      } else {
        emit(FPS, rate);
        if (seconds > LONGEST_AVERAGE) emit(Mark.smoothed, seconds * 1000, FPS);
      }
      previous = { messages, seconds };
      rate = NaN;
    };
  },
};

export const ros2Delay: Format = {
  metrics: ['latency', 'delay'],
  countsFrames: false,
  ...PER_SECOND,
  start: (emit) => (line) => {
    const ms = numberIn(line, DELAY) * 1000;
    emit('latency', ms);
    emit('delay', ms);
  },
};
