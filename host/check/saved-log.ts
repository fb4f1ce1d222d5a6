// What a parser takes from a saved log, for trying a parser or a pattern without a board.
import { open, stat } from 'node:fs/promises';
import { TextDecoder } from 'node:util';
import { messageOf, refuse } from '../../shared/error.ts';
import { isMeasurement, Mark } from '../../shared/parsers/format.ts';
import { unitOf } from '../../shared/parsers/metrics.ts';
import {
  createParser,
  LONGEST_LINE,
  type ParserSpec,
  type Reading,
  recogniseFormat,
} from '../../shared/parsers/parser.ts';
import type { Units } from '../../shared/parsers/units.ts';
import { type Suggestion, suggestPatterns } from './judge/suggest.ts';

export interface SeriesSummary {
  metric: string;
  series: string;
  unit: string;
  samples: number;
  sum: number;
  min: number;
  max: number;
}

export interface LogSummary {
  lines: number;
  /** How many lines gave a sample. */
  matched: number;
  series: SeriesSummary[];
  /** The first lines that gave one, and what each gave. */
  examples: { line: number; text: string; readings: Reading[] }[];
  /** The lines with a value that cannot be judged, or that were not read, and the first of them. */
  unused: { count: number; examples: { line: number; text: string }[] };
  /** If no line matched: another parser that would match some. */
  recognised?: string;
  recognisedLines?: { line: number; text: string }[];
  /** If no line matched: patterns for the lines that look like figures. */
  suggestions: Suggestion[];
}

const EXAMPLES = 5;
const UNUSED: string[] = [Mark.unreadable, Mark.impossible, Mark.unread, Mark.cut];
const LINES_TO_RECOGNISE = 1000;

async function* linesOf(path: string): AsyncGenerator<string> {
  let rest = '';
  try {
    if ((await stat(path)).isCharacterDevice()) throw new Error('it is a device, which has no end.');
    let decoder: TextDecoder | undefined;
    for await (const piece of (await open(path)).createReadStream()) {
      // PowerShell's `>` writes UTF-16.
      decoder ??= new TextDecoder(piece[0] === 0xff && piece[1] === 0xfe ? 'utf-16le' : 'utf-8');
      const text = rest + decoder.decode(piece, { stream: true });
      const lines = text.split(/\r\n|\r(?!$)|\n/);
      rest = lines.pop() ?? '';
      if (rest.length > 2 * LONGEST_LINE)
        rest = rest.slice(0, 2 * LONGEST_LINE) + (rest.endsWith('\r') ? '\r' : '');
      yield* lines;
    }
  } catch (error) {
    refuse(
      `Cannot read the log ${path}: ${messageOf(error)}`,
      'Name a file that holds what the workload printed.',
    );
  }
  if (rest !== '') yield rest.replace(/\r$/, '');
}

function count(found: Map<string, SeriesSummary>, { metric, series, value }: Reading, units?: Units): void {
  const key = `${metric}\0${series}`;
  const { samples = 0, sum = 0, min = value, max = value } = found.get(key) ?? {};
  const totals = {
    samples: samples + 1,
    sum: sum + value,
    min: Math.min(min, value),
    max: Math.max(max, value),
  };
  found.set(key, { metric, series, unit: unitOf(metric, units), ...totals });
}

export async function summariseLog(path: string, spec: ParserSpec): Promise<LogSummary> {
  const parse = createParser(spec);
  const summary: LogSummary = {
    lines: 0,
    matched: 0,
    series: [],
    examples: [],
    unused: { count: 0, examples: [] },
    suggestions: [],
  };
  const found = new Map<string, SeriesSummary>();
  const opening: string[] = [];
  for await (const text of linesOf(path)) {
    if (++summary.lines <= LINES_TO_RECOGNISE) opening.push(text);
    const parsed = parse(text);
    const failure = parsed.find(({ metric }) => metric === Mark.failed);
    if (failure) {
      refuse(
        `${failure.series} It backtracks on line ${summary.lines} of ${path}.`,
        'Make it simpler: leave out any repeat inside a repeat.',
      );
    }
    if (parsed.some(({ metric }) => UNUSED.includes(metric)) && ++summary.unused.count <= EXAMPLES)
      summary.unused.examples.push({ line: summary.lines, text });
    const readings = parsed.filter(({ metric }) => isMeasurement(metric));
    if (readings.length === 0) continue;
    if (++summary.matched <= EXAMPLES) summary.examples.push({ line: summary.lines, text, readings });
    for (const reading of readings) count(found, reading, spec.units);
  }
  const recognised = found.size === 0 ? recogniseFormat(opening) : undefined;
  const suggestions = found.size === 0 && recognised === undefined ? suggestPatterns(opening) : [];
  if (recognised !== undefined) {
    const parseBetter = createParser({ name: recognised });
    summary.recognisedLines = opening
      .map((text, index) => ({ line: index + 1, text }))
      .filter(({ text }) => parseBetter(text).some(({ metric }) => isMeasurement(metric)))
      .slice(0, EXAMPLES);
  }
  return { ...summary, series: [...found.values()], recognised, suggestions };
}
