import { decimal, type Format, FPS, Mark, numberIn, PER_SECOND, textIn } from './format.ts';

const RATE = /\baverage rate: (\S+)/;
const WINDOW = /\bstd dev: \S{1,40}s window: (\d+)/;
const DELAY = /\baverage delay: (\S+)/;
const EXTREMES = /\bmin: (\S+s) max: (\S+s) std dev: /;

/** The longest average, in seconds, that still shows a stall: 2, and room for `--window 60` at 29 Hz. */
const LONGEST_AVERAGE = 2.2;
/** A full window that spans less than this leaves most of each second unseen. */
const SHORTEST_AVERAGE = 0.45;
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
        const printed = textIn(line, RATE);
        if (printed === undefined) return;
        rate = decimal(printed);
        if (!(rate > 0)) emit(FPS, printed);
        return;
      }
      if (!(rate > 0)) return;
      const seconds = messages / rate;
      if (messages > previous.messages && seconds - previous.seconds >= LEAST_GROWTH) {
        emit(FPS, (messages - previous.messages) / (seconds - previous.seconds));
      } else {
        emit(FPS, rate);
        if (seconds > LONGEST_AVERAGE) emit(Mark.smoothed, seconds * 1000, FPS);
        if (seconds < SHORTEST_AVERAGE && messages === previous.messages) emit(Mark.partial, 1, FPS);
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
  digests: { latency: 'average', delay: 'average' },
  start(emit) {
    // `ros2 topic hz` prints the same second line, about the time between messages.
    let isOpen = false;
    return (line) => {
      const mean = textIn(line, DELAY);
      const [, lowest, highest] = (isOpen && EXTREMES.exec(line)) || [];
      if (mean !== undefined) isOpen = true;
      if (highest !== undefined || RATE.test(line)) isOpen = false;
      for (const metric of ['latency', 'delay']) {
        emit(metric, mean && `${mean} s`);
        emit(`${metric}.min`, lowest);
        emit(`${metric}.max`, highest);
      }
      if (highest !== undefined) emit(Mark.pooled, numberIn(line, WINDOW) || undefined);
    };
  },
};
