// Lines in, readings out. This runs on the board, where the agent adds the time and the source.
import { stripVTControlCharacters } from 'node:util';
import { refuse } from '../error.ts';
import { didYouMean } from '../spelling.ts';
import { cyclictest } from './cyclictest.ts';
import { deepstream } from './deepstream.ts';
import { ffmpeg } from './ffmpeg.ts';
import { type Emit, type Format, FPS, FRAME, isMeasurement, Mark } from './format.ts';
import { countingOnce } from './frame-id.ts';
import { gstreamer } from './gstreamer.ts';
import { hrtModelExec } from './hrt-model-exec.ts';
import { jetsonInference } from './jetson-inference.ts';
import { jsonl } from './jsonl.ts';
import { readLaunch } from './launch.ts';
import { moss } from './moss.ts';
import { ncnn } from './ncnn.ts';
import { type Patterns, readPatterns } from './patterns.ts';
import { plain } from './plain.ts';
import { type Reading, Readings } from './readings.ts';
import { rknn } from './rknn.ts';
import { ros2Delay, ros2Hz } from './ros2.ts';
import { rpicam } from './rpicam.ts';
import { suppliedFormat } from './supplied.ts';
import { tflite } from './tflite.ts';
import { tros } from './tros.ts';
import { trtexec } from './trtexec.ts';
import { ultralytics } from './ultralytics.ts';
import { noticeUnread } from './unread.ts';
import { v4l2 } from './v4l2.ts';

const FORMATS = new Map<string, Format>([
  ['moss', moss],
  ['tros', tros],
  ['ros2-hz', ros2Hz],
  ['ros2-delay', ros2Delay],
  ['hrt-model-exec', hrtModelExec],
  ['gstreamer', gstreamer],
  ['ffmpeg', ffmpeg],
  ['v4l2', v4l2],
  ['ultralytics', ultralytics],
  ['deepstream', deepstream],
  ['trtexec', trtexec],
  ['rpicam', rpicam],
  ['rknn', rknn],
  ['ncnn', ncnn],
  ['tflite', tflite],
  ['jetson-inference', jetsonInference],
  ['cyclictest', cyclictest],
  ['jsonl', jsonl],
  ['plain', plain],
]);
/** These read many programs' lines, though not as well as a program's own parser. */
const GENERAL = ['jsonl', 'plain'];

export const PARSER_NAMES: readonly string[] = [...FORMATS.keys()];

/** Plain data. Where an own pattern and the named parser supply the same metric, the pattern alone does. */
export interface ParserSpec extends Patterns {
  /** One of PARSER_NAMES; `moss` if absent or empty. */
  name?: string | undefined;
  /** The source of a supplied parser, which `name` then only labels. No check file can hold one. */
  code?: string | undefined;
  /** The field that names a frame, where a repeated one counts once. */
  frameId?: string | undefined;
}

export type { Reading };

/** Takes one line, without its CR or LF. It keeps state, so each log needs its own. */
export type Parser = (line: string) => Reading[];

/** Only this many characters of a line are read. */
export const LONGEST_LINE = 4096;
/** Of a longer line this much of the end is kept too: a progress bar may run into the line that follows it. */
export const LINE_END = 512;

export function formatOf({ name, code }: ParserSpec): Format {
  if (code) return suppliedFormat(code);
  const wanted = name?.trim().toLowerCase() || 'moss';
  const format = FORMATS.get(wanted);
  if (format) return format;
  refuse(
    `There is no parser "${name}".${didYouMean(wanted, PARSER_NAMES)}`,
    `Name one of ${PARSER_NAMES.join(', ')}.`,
  );
}

/** The metrics that the spec's own patterns supply. */
export function ownMetrics(spec: ParserSpec): string[] {
  const names = Object.keys(spec.metrics ?? {}).map((name) => name.toLowerCase());
  return spec.frame === undefined ? names : [FPS, ...names];
}

export function cleaned(line: string): string {
  const bare = line.includes('\x1b') ? stripVTControlCharacters(line) : line;
  // A log that was saved, or copied from a web page, may hold a byte order mark and no-break spaces.
  return bare.replace('\ufeff', '').replaceAll('\u00a0', ' ');
}

/** Throws a MossError for an unknown name or a bad pattern, so the host calls it to check a spec. */
export function createParser(spec: ParserSpec): Parser {
  const readings = new Readings(spec.units);
  const emit: Emit = (metric, value, series) => readings.add(metric, value, series);
  const own = new Set(ownMetrics(spec));
  const format = formatOf(spec);
  const readers = [
    readLaunch(emit),
    format.start((metric, value, series) => {
      if (!own.has(metric === FRAME ? FPS : metric.replace(/\..*/, ''))) emit(metric, value, series);
    }, spec.units),
    readPatterns(spec, emit),
  ];
  const notice = noticeUnread(format, readings);

  function read(line: string): void {
    const text = cleaned(line);
    for (const reader of readers) reader(text);
    if (readings.taken.length === 0) notice(text);
  }

  function readLong(line: string): void {
    // Cut at a space, since half of a number is another number.
    const head = line.slice(0, line.lastIndexOf(' ', LONGEST_LINE) + 1);
    read(head);
    if (readings.taken.length === 0) return read(line.slice(-LINE_END).replace(/^[-+\d]+/, ''));
    const metric = [...new Set(readings.taken.map((reading) => reading.metric))].join(' ');
    readings.mark(Mark.cut, { metric, series: '', text: head });
  }

  const parse: Parser = (line) => {
    if (line.length > LONGEST_LINE) readLong(line);
    else read(line);
    return readings.finishLine();
  };
  return spec.frameId ? countingOnce(parse, spec.frameId) : parse;
}

/** The parser that takes the most from these lines, if any takes something. */
export function recogniseFormat(lines: readonly string[]): string | undefined {
  let best: { name?: string; count: number } = { count: 0 };
  for (const name of PARSER_NAMES) {
    if (GENERAL.includes(name) && best.name !== undefined && !GENERAL.includes(best.name)) break;
    const parse = createParser({ name });
    const count = lines.filter((line) => parse(line).some(({ metric }) => isMeasurement(metric))).length;
    if (count > best.count) best = { name, count };
  }
  return best.name;
}
