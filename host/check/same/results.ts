// The results in a measurement's log and files, sorted into streams that can be matched with another run's.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { Check } from '../../../shared/check/check.ts';
import { probesOf, processesOf } from '../../../shared/check/commands.ts';
import { FRAME } from '../../../shared/parsers/format.ts';
import { type Fields, frameFields, idIn, jsonFields, jsonIn } from '../../../shared/parsers/frame-id.ts';
import { unitOf } from '../../../shared/parsers/metrics.ts';
import { createParser, LONGEST_LINE } from '../../../shared/parsers/parser.ts';
import { STEPS_IN_LOG } from '../definition/parts.ts';
import type { Timeline } from '../judge/series/series.ts';
import { resultFiles, type Same } from './terms.ts';

export interface Stream {
  kind: 'frames' | 'lines' | 'samples' | 'file' | 'files';
  /** What a key stands for, such as `id=` or `line `. */
  prefix: string;
  /** In the order in which they came. One frame may have several different lines. */
  results: Map<string, Fields[]>;
}

export interface Results {
  /** By a name that a reader knows, such as a file's. */
  streams: Map<string, Stream>;
  /** Why some results are missing through no fault of the workload's, and from when. */
  loss?: { atMs: number; reason: string };
}

export interface Printed {
  check: Check;
  logFile: string;
  timeline: Timeline;
  captures: { name: string; path: string }[];
  /** When the workload was stopped. Infinity if it ended by itself. */
  untilMs: number;
}

const LOG_LINE = /^ *(-?[\d.]+) (\S+) +(.*)$/;
const TO_A_FILE = 'Write the results to a file, and name it under "same: files".';

/** `time` names `time`, `stamp.time` and `boxes.3.time.start`. */
export function isNamed(path: string, names: readonly string[] = []): boolean {
  const plain = `.${path.toLowerCase().replaceAll(/\.\d+(?=\.|$)/g, '')}.`;
  return names.some((name) => plain.includes(`.${name.toLowerCase()}.`));
}

const only = (fields: Fields, isKept: (name: string) => boolean): Fields =>
  new Map([...fields].filter(([name]) => isKept(name)));

/** With nothing named, a printed line counts whole, but for the timings that moss knows as such. */
function isCompared({ metrics, files, except }: Same, name: string): boolean {
  if (isNamed(name, except)) return false;
  if (metrics?.length) return isNamed(name, metrics);
  return !files?.length && !['ms', 'fps'].includes(unitOf(name.toLowerCase().split('.').at(-1) ?? ''));
}

class Gathered implements Results {
  readonly streams = new Map<string, Stream>();
  loss: Results['loss'];
  readonly #by: string | undefined;

  constructor(by: string | undefined) {
    this.#by = by;
  }

  /** A line with no id takes its place in a stream of its own, which is matched in order. */
  addLine(name: string, kind: Stream['kind'], all: Fields, isKept: (name: string) => boolean): void {
    const by = this.#by;
    const id = by === undefined ? undefined : idIn(all, by);
    const fields = only(all, (field) => field.toLowerCase() !== by?.toLowerCase() && isKept(field));
    if (id !== undefined) return this.add(name, { kind, prefix: `${by}=` }, fields, id);
    if (kind === 'lines' && fields.size === 0) return;
    this.add(by === undefined ? name : `${name} without ${by}`, { kind, prefix: 'no. ' }, fields);
  }

  add(name: string, shape: Omit<Stream, 'results'>, fields: Fields, id?: string): void {
    const stream = this.streams.get(name) ?? { ...shape, results: new Map<string, Fields[]>() };
    this.streams.set(name, stream);
    const key = id ?? String(stream.results.size + 1);
    const lines = stream.results.get(key) ?? [];
    stream.results.set(key, lines);
    const repeats = (line: Fields): boolean =>
      line.size === fields.size && [...line].every(([field, value]) => fields.get(field) === value);
    if (!lines.some(repeats)) lines.push(fields);
  }
}

function readLog(gathered: Gathered, same: Same, { check, logFile, untilMs }: Printed): void {
  // A parser that a program supplied is code, and code from a log is never run on the host.
  const specs = [
    check.parser,
    ...[...processesOf(check), ...probesOf(check)].map(({ parser }) => parser),
    {},
  ];
  const parsers = specs.filter((spec) => !('code' in spec && spec.code)).map((spec) => createParser(spec));
  const lines = readFileSync(logFile, 'utf8')
    .split('\n')
    .map((line) => LOG_LINE.exec(line) ?? []);
  // The last line of a program that was stopped may end in half a number.
  const lastOf = new Map(lines.map(([, , origin], index) => [origin, index]));
  const isKept = (name: string): boolean => isCompared(same, name);
  for (const [index, [, seconds, origin, printed]] of lines.entries()) {
    const atMs = Number(seconds) * 1000;
    if (origin === undefined || printed === undefined || atMs > untilMs) continue;
    if (origin === 'moss' && printed.includes('were trimmed here') && index > lines.findIndex(isWorkloads)) {
      gathered.loss = { atMs, reason: `It printed more than a log keeps. ${TO_A_FILE}` };
      return;
    }
    if (STEPS_IN_LOG.has(origin) || (untilMs < Infinity && lastOf.get(origin) === index)) continue;
    const text = stripVTControlCharacters(printed);
    const readings = parsers.map((parse) => parse(text)).find((all) => all.some(isFrame));
    if (text.length > LONGEST_LINE && (readings ?? text.startsWith('{')) && (!same.files || same.metrics)) {
      gathered.loss = { atMs, reason: `It printed a line of over ${LONGEST_LINE} characters. ${TO_A_FILE}` };
      return;
    }
    const series = readings?.find(isFrame)?.series;
    const from = `${series ? ` of ${series}` : ''}${origin === 'workload' ? '' : ` from the ${origin}`}`;
    const json = !readings && (text.startsWith('{') || check.parser.name === 'jsonl') && jsonIn(text);
    if (readings) gathered.addLine(`frames${from}`, 'frames', frameFields(text, readings), isKept);
    else if (json) gathered.addLine(`JSON lines${from}`, 'lines', json, isKept);
  }
}

const isFrame = ({ metric }: { metric: string }): boolean => metric === FRAME;
const isWorkloads = ([, , origin]: (string | undefined)[]): boolean => !STEPS_IN_LOG.has(origin ?? 'moss');

/** Every field's name in these results. */
export function namesIn({ streams }: Pick<Results, 'streams'>): string[] {
  const names = new Set<string>();
  for (const { results } of streams.values()) {
    for (const lines of results.values())
      for (const line of lines) for (const name of line.keys()) names.add(name);
  }
  return [...names];
}

/** A named metric that is on no frame or JSON line, such as a checksum at the end, is compared sample by sample. */
function readSamples(gathered: Gathered, { metrics = [] }: Same, { timeline, untilMs }: Printed): void {
  const names = namesIn(gathered);
  const rest = metrics.filter((metric) => !names.some((name) => isNamed(name, [metric])));
  for (const { source, metric, name, times, values } of timeline.all()) {
    if (source === 'board' || !rest.some((one) => one.toLowerCase() === metric)) continue;
    const label = name === '' ? metric : `${metric}[${name}]`;
    const isLive = source === 'workload' || source === 'probe';
    for (const [index, value] of values.entries()) {
      if (isLive && (times[index] ?? 0) > untilMs) break;
      gathered.add(
        `${label} from the ${source}`,
        { kind: 'samples', prefix: 'no. ' },
        new Map([[metric, String(value)]]),
      );
    }
  }
}

const wordsOf = (line: string): Fields =>
  new Map(
    line
      .trim()
      .split(/[\s,;]+/)
      .map((word, index) => [`column ${index + 1}`, word]),
  );

function readFiles(gathered: Gathered, { files = [], except }: Same, { captures, untilMs }: Printed): void {
  if (files.length === 0) return;
  const matches = resultFiles(files);
  const isKept = (name: string): boolean => !isNamed(name, except);
  const inOrder = captures.toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  for (const { name, path } of inOrder.filter((file) => matches(file.name))) {
    const bytes = readFileSync(path);
    const text = bytes.includes(0) ? undefined : bytes.toString().replace(/^\ufeff/, '');
    const lines = text?.split(/\r?\n/) ?? [];
    const isLines = /\.(jsonl|ndjson)$/i.test(name);
    const whole =
      text === undefined ? new Map([['SHA-256', hash('sha256', bytes)]]) : !isLines && jsonFields(text);
    if (whole) {
      gathered.add('files', { kind: 'files', prefix: '' }, only(whole, isKept), name);
      continue;
    }
    // What follows the last line break was being written when the workload was stopped.
    for (const line of untilMs < Infinity && lines.length > 1 ? lines.slice(0, -1) : lines) {
      if (line.trim() !== '') gathered.addLine(name, 'file', jsonFields(line) ?? wordsOf(line), isKept);
    }
  }
}

export function readResults(same: Same, printed: Printed): Results {
  const gathered = new Gathered(same.by);
  readLog(gathered, same, printed);
  readFiles(gathered, same, printed);
  readSamples(gathered, same, printed);
  return gathered;
}
