// What a log format is, and the words that all of them share.
import type { Units } from './units.ts';

/** A sample of this metric says that `value` frames arrived since the one before. The judge derives `fps`. */
export const FRAME = 'frame';
/** A sample of this metric is a rate that the program worked out itself. Counted frames outrank it. */
export const FPS = 'fps';
/** On a frame's line, the time in seconds by the workload's own monotonic clock. */
export const OWN_TIME = 'monotonic';

/**
 * Marks: samples that are no measurement, but tell the judge of something odd in the log. Their names begin with `!`,
 * as no metric's can.
 */
export const Mark = {
  /** A node of a launch died. The series is its process. */
  died: '!died',
  /** From the board: moss was not listening for the last `value` ms. */
  paused: '!paused',
  /** From the board: output piled up in the last `value` ms, so that the workload had to wait for moss. */
  blocked: '!blocked',
  /** The series exists, and has no rate yet. */
  waiting: '!waiting',
  /** A value was no number, such as `nan`. The series of this mark and the next three is a `Remark`. */
  unreadable: '!unreadable',
  /** `value` is one that its metric cannot have, such as a negative time. */
  impossible: '!impossible',
  /** A line that the parser does not know plainly gave `value` for a metric. */
  unread: '!unread',
  /** A line was too long to read whole. Its `Remark` names, as its metric, those that were read. */
  cut: '!cut',
  /** The series reports every `value` ms, and its first rate includes the wait for its first input. */
  timer: '!timer',
  /** The average and the extremes just reported are over this many messages. */
  pooled: '!pooled',
  /** The figures printed for the metric that the series names leave some frames out. */
  partial: '!partial',
  /** The rate just reported is an average over `value` ms, long enough to hide a stall. */
  smoothed: '!smoothed',
  /** A running count of frames fell: the program began again, or two of them share the log. */
  rewound: '!rewound',
  /** The figures of a `subject` are averages: if `value` is 1 surely since the start, and otherwise perhaps. */
  running: '!running',
  /** The times of a `subject` come without a unit. If they are mostly below `value`, they may be seconds. */
  unitless: '!unitless',
  /** A supplied parser threw, and read no further. The series is its error. */
  failed: '!failed',
  /** A line matched a `forbid:` pattern. Its `Remark` has the pattern as its metric, and the process as its series. */
  forbidden: '!forbidden',
  /** From the board: the step that its `Remark` names as its metric is over. The text is what went wrong, if anything. */
  step: '!step',
} as const;

/** Only a measurement can start the measured interval. */
export function isMeasurement(metric: string): boolean {
  return !metric.startsWith('!');
}

/** What a mark is about, and the words of the log that caused it. */
export interface Remark {
  metric: string;
  series: string;
  text: string;
}

export const packRemark = ({ metric, series, text }: Remark): string => `${metric}\t${series}\t${text}`;

/** The series of a mark that is about a metric, and quotes nothing. */
export const subject = (metric: string, series = ''): string => packRemark({ metric, series, text: '' });

export function unpackRemark(packed: string): Remark {
  const [metric = '', series = '', ...text] = packed.split('\t');
  return { metric, series, text: text.join(' ') };
}

/** Give a value as it was printed, with its unit: whatever cannot be used is then marked. `undefined` is none. */
export type Emit = (metric: string, value: number | string | undefined, series?: string) => void;

/** A figure that is not every frame's own: an `average` of several frames, or a `spot` look at one of them. */
export type Digest = 'average' | 'spot';

export interface Format {
  /** The metrics that criteria can name; `any` where the program chooses the names. */
  metrics: readonly string[] | 'any';
  /** Whether it yields FRAME samples. */
  countsFrames: boolean;
  /** How often it reports; 0 for a line a frame; `end` for a summary as the program finishes. */
  periodMs: number | 'end';
  /** The longest silence that is still healthy. */
  maxGapMs: number;
  /** The metrics whose figures stand for several frames. Their extremes, if printed, are `latency.max` and so on. */
  digests?: Readonly<Record<string, Digest>>;
  /** What a printed rate tells of, if not `periodMs`: one frame, or the time since the rate before. */
  rateCovers?: 'frame' | 'gap';
  /** Lines that it knows and leaves on purpose, though they name a rate or a time. */
  leaves?: RegExp;
  /** A reader for one log. It must take time linear in the length of a line. */
  start(emit: Emit, units?: Units): (line: string) => void;
}

/** For a format that prints a line a frame. */
export const PER_FRAME = { periodMs: 0, maxGapMs: 2000 } as const;
/** For a format that prints once a second: one late report is healthy, and two missing ones are not. */
export const PER_SECOND = { periodMs: 1000, maxGapMs: 2500 } as const;
export const TWICE_A_SECOND = { periodMs: 500, maxGapMs: 1500 } as const;
export const SUMMARY = { periodMs: 'end', maxGapMs: Infinity } as const;

const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

/** NaN for all but a plain decimal: `Number` alone would read an empty text as 0. */
export function decimal(text: string | undefined): number {
  return text !== undefined && DECIMAL.test(text) ? Number(text) : NaN;
}

export function textIn(line: string, pattern: RegExp): string | undefined {
  return pattern.exec(line)?.[1];
}

/** The number in a pattern's first group, or NaN. */
export function numberIn(line: string, pattern: RegExp): number {
  return decimal(textIn(line, pattern));
}

/** Wraps a user's own pattern or parser. Its first failure is marked, since no later line is read. */
export function untilFailure(emit: Emit, read: (line: string) => void): (line: string) => void {
  let hasFailed = false;
  return (line) => {
    try {
      if (!hasFailed) read(line);
    } catch (error) {
      hasFailed = true;
      emit(Mark.failed, 1, String(error).replace(/^(Moss)?Error: /, ''));
    }
  };
}
