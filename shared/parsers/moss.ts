import { decimal, type Emit, type Format, FRAME, Mark, PER_FRAME } from './format.ts';
import { METRIC_NAME, unitOf } from './metrics.ts';

// A logger's prefix may come first. Quotes may not: a traceback or `set -x` shows the line that prints.
const KEYWORD = /(?:^|[\s\]:])MOSS[ \t]+(frame|metric)(?=\s|$)/;
const ECHOED_SOURCE = /^\++ |\b(?:echo|printf?)\b/;

function valueOf(metric: string, text: string): number {
  const bare = text.endsWith(',') ? text.slice(0, -1) : text;
  return decimal(bare.endsWith('ms') && unitOf(metric) === 'ms' ? bare.slice(0, -2) : bare);
}

function pairsIn(text: string): [name: string, value: string][] {
  const pairs: [string, string][] = [];
  const words = text.split(/\s+/);
  for (const [index, word] of words.entries()) {
    const equals = word.indexOf('=');
    if (equals === -1) continue;
    // `latency = 5`, and the padding of `latency=%6.1f`, put spaces around the sign.
    const name = (word.slice(0, equals) || (words[index - 1] ?? '')).toLowerCase();
    if (METRIC_NAME.test(name)) pairs.push([name, word.slice(equals + 1) || (words[index + 1] ?? '')]);
  }
  return pairs;
}

function read(line: string, emit: Emit): void {
  const match = KEYWORD.exec(line);
  if (!match || (match.index > 0 && ECHOED_SOURCE.test(line.slice(0, match.index + 1)))) return;
  const rest = line.slice(match.index + match[0].length);
  const pairs = rest === '' ? [] : pairsIn(rest);
  const series = pairs.find(([name]) => name === 'series')?.[1];
  if (match[1] === 'frame') emit(FRAME, 1, series);
  for (const [name, text] of pairs) {
    // `frame=17` is a frame's number, not seventeen more frames.
    if (name === 'series' || name === FRAME) continue;
    const value = valueOf(name, text);
    if (Number.isFinite(value)) emit(name, value, series);
    else emit(Mark.unreadable, 1, name);
  }
}

export const moss: Format = {
  metrics: 'any',
  countsFrames: true,
  ...PER_FRAME,
  start: (emit) => (line) => read(line, emit),
};
