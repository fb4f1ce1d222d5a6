// Lines in, readings out. This runs on the board, where the agent adds the time and the source.
import { stripVTControlCharacters } from 'node:util';
import { Exit, MossError } from '../error.ts';
import type { Sample } from '../sample.ts';
import { didYouMean } from '../spelling.ts';
import { deepstream } from './deepstream.ts';
import { ffmpeg } from './ffmpeg.ts';
import { type Emit, type Format, FPS, FRAME, isMeasurement } from './format.ts';
import { gstreamer } from './gstreamer.ts';
import { hrtModelExec } from './hrt-model-exec.ts';
import { BOARD_METRICS, unitOf } from './metrics.ts';
import { moss } from './moss.ts';
import { type Patterns, readPatterns } from './patterns.ts';
import { ros2Delay, ros2Hz } from './ros2.ts';
import { rpicam } from './rpicam.ts';
import { suppliedFormat } from './supplied.ts';
import { tros } from './tros.ts';
import { trtexec } from './trtexec.ts';
import { ultralytics } from './ultralytics.ts';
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
]);

export const PARSER_NAMES: readonly string[] = [...FORMATS.keys()];

/** Plain data. Where an own pattern and the named parser supply the same metric, the pattern alone does. */
export interface ParserSpec extends Patterns {
  /** One of PARSER_NAMES; `moss` if absent or empty. */
  name?: string | undefined;
  /** The source of a supplied parser, which `name` then only labels. No check file can hold one. */
  code?: string | undefined;
}

export type Reading = Pick<Sample, 'metric' | 'series' | 'value'>;

/** Takes one line, without its CR or LF. It keeps state, so each log needs its own. */
export type Parser = (line: string) => Reading[];

/** Only this many characters of a line are read. */
export const LONGEST_LINE = 4096;
const LONGEST_SERIES = 128;
const HIGHEST_RATE = 1e6;
const LONGEST_LATENCY_MS = 1e9;

export function formatOf({ name, code }: ParserSpec): Format {
  if (code) return suppliedFormat(code);
  const wanted = name?.trim().toLowerCase() || 'moss';
  const format = FORMATS.get(wanted);
  if (format) return format;
  throw new MossError(Exit.usage, `There is no parser "${name}".${didYouMean(wanted, PARSER_NAMES)}`, {
    next: `Name one of ${PARSER_NAMES.join(', ')}.`,
  });
}

/** The metrics that the spec's own patterns supply. */
export function ownMetrics(spec: ParserSpec): string[] {
  const names = Object.keys(spec.metrics ?? {}).map((name) => name.toLowerCase());
  return spec.frame === undefined ? names : [FPS, ...names];
}

/** Real logs hold `fps = -1774563328`, and negative delays between clocks that disagree. */
function isPlausible(metric: string, value: number): boolean {
  if (!Number.isFinite(value) || BOARD_METRICS.has(metric)) return false;
  if (metric === FRAME || metric === FPS) return value >= 0 && value <= HIGHEST_RATE;
  return (value >= 0 && value <= LONGEST_LATENCY_MS) || unitOf(metric) !== 'ms';
}

function cleaned(line: string): string {
  // Cut at a space, since half of a number is another number.
  const short = line.length > LONGEST_LINE ? line.slice(0, line.lastIndexOf(' ', LONGEST_LINE) + 1) : line;
  const plain = short.includes('\x1b') ? stripVTControlCharacters(short) : short;
  // A log that was saved, or copied from a web page, may hold a byte order mark and no-break spaces.
  return plain.replace('\ufeff', '').replaceAll('\u00a0', ' ');
}

/** Throws a MossError for an unknown name or a bad pattern, so the host calls it to check a spec. */
export function createParser(spec: ParserSpec): Parser {
  let readings: Reading[] = [];
  const emit: Emit = (metric, value, series = '') => {
    if (isPlausible(metric, value)) readings.push({ metric, series: series.slice(0, LONGEST_SERIES), value });
  };
  const own = new Set(ownMetrics(spec));
  const readOwn = readPatterns(spec, emit);
  const readFormat = formatOf(spec).start((metric, value, series) => {
    if (!own.has(metric === FRAME ? FPS : metric)) emit(metric, value, series);
  });
  return (line) => {
    readings = [];
    const text = cleaned(line);
    readFormat(text);
    readOwn(text);
    return readings;
  };
}

/** The parser that takes the most from these lines, if any takes something. */
export function recogniseFormat(lines: readonly string[]): string | undefined {
  let best: { name?: string; count: number } = { count: 0 };
  for (const name of PARSER_NAMES) {
    const parse = createParser({ name });
    const count = lines.filter((line) => parse(line).some(({ metric }) => isMeasurement(metric))).length;
    if (count > best.count) best = { name, count };
  }
  return best.name;
}
