// One JSON object a line. Its numbers are samples, named by their keys.
import { type Emit, type Format, FPS, FRAME, PER_FRAME } from './format.ts';
import { METRIC_NAME, unitOf } from './metrics.ts';
import { unitWatcher } from './unitless.ts';
import { SETTING } from './unread.ts';

const FRAME_KEY = /^frame(?:_?(?:id|idx|index|no|num|number))?$/;
const KIND_KEY = /^(?:event|type|msg|message)$/;
const SERIES_KEY = /^(?:series|stream|camera|cam|topic)(?:_?id)?$/;
const NUMERIC = /^[-+]?(?:[\d.]+(?:e[-+]?\d+)? ?\p{L}{0,12}|nan|inf(?:inity)?)$/iu;
/** Python writes these for numbers that JSON lacks. */
const NOT_FINITE = /(?<=[:,[] ?)-?(?:NaN|Infinity)(?= ?[,}\]])/g;
const PAIR = /"([^"]{1,64})" ?: ?([^\s,}]{1,32})/g;
const DEEPEST = 3;
/** Keys that hold an id would otherwise be new metrics without end. */
const MOST_METRICS = 256;

const isMap = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const nameOf = (key: string): string => key.toLowerCase().replaceAll(/[\s./]+/g, '_');

/** `{"timing": {"infer_ms": 8}}` gives `timing_infer_ms`. */
function flatten(object: object, prefix = '', depth = 1): [string, unknown][] {
  return Object.entries(object).flatMap(([key, value]): [string, unknown][] =>
    isMap(value) && depth < DEEPEST
      ? flatten(value, `${prefix}${nameOf(key)}_`, depth + 1)
      : [[prefix + nameOf(key), value]],
  );
}

/** `{"event": "config", "fps": 30}`, or a camera's mode. */
function isEcho(pairs: [string, unknown][]): boolean {
  const has = (wanted: RegExp): boolean => pairs.some(([key]) => wanted.test(key));
  if (has(FRAME_KEY)) return false;
  const isMode =
    has(/^(?:width|resolution)$/) && pairs.some(([key, value]) => key === FPS && Number.isInteger(value));
  return (
    isMode ||
    pairs.some(([key, value]) => KIND_KEY.test(key) && typeof value === 'string' && SETTING.test(value))
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text.replaceAll(NOT_FINITE, '"$&"'));
  } catch {
    return undefined;
  }
}

function start(emit: Emit): (line: string) => void {
  const metrics = new Set<string>();
  const lastFrames = new Map<string, unknown>();
  const watchUnit = unitWatcher(emit);
  const isKnown = (name: string): boolean => metrics.has(name) || unitOf(name) !== '';

  function countFrame(pairs: [string, unknown][], series: string): void {
    const id = pairs.find(([key]) => FRAME_KEY.test(key))?.[1];
    const isFrame = id ?? pairs.some(([key, value]) => KIND_KEY.test(key) && value === FRAME);
    // A line with a rate is a report on many frames, and lines with one number are the objects of one frame.
    if (isFrame === false || pairs.some(([key]) => key === FPS)) return;
    if (id === undefined || id === true || id !== lastFrames.get(series)) emit(FRAME, 1, series);
    if (lastFrames.size >= MOST_METRICS) lastFrames.clear();
    lastFrames.set(series, id);
  }

  function read(name: string, value: unknown, series: string): void {
    const isNumber = typeof value === 'number' || typeof value === 'boolean';
    if (!isNumber && !isKnown(name) && !(typeof value === 'string' && NUMERIC.test(value))) return;
    if (metrics.size < MOST_METRICS) metrics.add(name);
    if (!isKnown(name)) return;
    if (typeof value === 'number') watchUnit(name, String(value), name);
    emit(name, isNumber ? Number(value) : typeof value === 'string' ? value : JSON.stringify(value), series);
  }

  return (line) => {
    // A logger's prefix may come first.
    const from = line.search(/\{ ?"/);
    if (from === -1) return;
    const object = parsed(line.slice(from, line.lastIndexOf('}') + 1));
    if (!isMap(object)) {
      // A torn line cannot count towards a PASS, but a bad value in it must still reach the judge.
      for (const [whole, key = ''] of line.matchAll(PAIR)) if (isKnown(nameOf(key))) emit(nameOf(key), whole);
      return;
    }
    const pairs = flatten(object);
    if (isEcho(pairs)) return;
    const named = pairs.find(([key]) => SERIES_KEY.test(key))?.[1];
    const series = typeof named === 'string' || typeof named === 'number' ? String(named) : '';
    countFrame(pairs, series);
    for (const [name, value] of pairs) {
      if (METRIC_NAME.test(name) && !FRAME_KEY.test(name) && !SERIES_KEY.test(name))
        read(name, value, series);
    }
  };
}

export const jsonl: Format = { metrics: 'any', countsFrames: true, ...PER_FRAME, start };
