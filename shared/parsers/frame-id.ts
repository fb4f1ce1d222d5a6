// What a line of results holds, and which frame it is of. The board counts frames by this, and the host compares by it.
import { FRAME } from './format.ts';
import { pairsOf } from './moss.ts';
import type { Parser, Reading } from './parser.ts';

/** A result's values by name, each as it was written. In JSON a name is a path, such as `boxes.0.x`. */
export type Fields = Map<string, string>;

/** Twice this many ids are remembered at most, so that a run of days does not fill the board's memory. */
const MOST_IDS = 250_000;
const DECIMAL = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?$/i;

/** Undefined for other text, and for a whole number too long to be held exactly, which is most likely a hash. */
export function numberIn(text: string): number | undefined {
  if (!DECIMAL.test(text) || /^[-+]?\d{16,}$/.test(text)) return undefined;
  return Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function flatten(value: unknown, path: string, fields: Fields): Fields {
  const members = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (members.length === 0)
    return fields.set(path, typeof value === 'string' ? value : JSON.stringify(value));
  for (const [key, member] of members) flatten(member, path === '' ? key : `${path}.${key}`, fields);
  return fields;
}

/** Undefined unless the text is a JSON object or array. */
export function jsonFields(text: string): Fields | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    return flatten(JSON.parse(text), '', new Map());
  } catch {
    return undefined;
  }
}

/** The JSON object in a printed line, after a logger's prefix if there is one. */
export const jsonIn = (line: string): Fields | undefined =>
  jsonFields(line.slice(Math.max(0, line.search(/\{ ?"/))));

/** The line's own `name=value` pairs, and whatever else its parser read in it. */
export function frameFields(line: string, readings: readonly Reading[]): Fields {
  const json = line.includes('MOSS') ? jsonFields(line) : jsonIn(line);
  if (json) return json;
  const read = readings.filter(({ metric }) => metric !== FRAME && /^[\p{L}_]/u.test(metric));
  return new Map([...read.map(({ metric, value }) => [metric, String(value)] as const), ...pairsOf(line)]);
}

/** `7`, `07` and `7.0` are one frame. */
export function idIn(fields: Fields, by: string): string | undefined {
  const written = fields.get(by) ?? fields.get(by.toLowerCase());
  return written === undefined ? undefined : String(numberIn(written) ?? written);
}

/** A frame whose id has come before is not counted again. */
export function countingOnce(parse: Parser, by: string): Parser {
  let [older, newer] = [new Set<string>(), new Set<string>()];
  return (line) => {
    const readings = parse(line);
    const frame = readings.find(({ metric }) => metric === FRAME);
    const id = frame && idIn(frameFields(line, readings), by);
    if (!frame || id === undefined) return readings;
    const key = `${frame.series}\0${id}`;
    if (newer.has(key) || older.has(key)) return readings.filter((reading) => reading !== frame);
    if (newer.add(key).size === MOST_IDS) [older, newer] = [newer, new Set()];
    return readings;
  };
}
