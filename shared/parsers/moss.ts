import { type Emit, type Format, FRAME, PER_FRAME } from './format.ts';
import { METRIC_NAME } from './metrics.ts';
import { withUnit } from './quantity.ts';
import type { Units } from './units.ts';

// A logger's prefix may come first. Quotes may not: a traceback or `set -x` shows the line that prints.
const KEYWORD = /(?:^|[\s\]:])MOSS[ \t]+(frame|metric)(?=[\s,:;]|$)/;
/** The same words inside JSON, in other letters, or run together with another thread's output. */
const GARBLED = /MOSS[ \t_-]{0,8}(?:frame|metric)s?\b/i;
/** A shell's trace, or the command or call that prints the words. A node or logger named `echo` is neither. */
const ECHOED_SOURCE =
  /^\++ |(?:^|[;&|$'"]|\bdo|\bthen) {0,16}(?:echo|printf) (?:-\w+ )?$|\b(?:echo|f?printf?|println|puts|log|info|write|cout)[ !(<]{1,4}(?:stdout, )?f?["'`][^"'`]{0,80}$/;
// `latency = 5`, and the padding of `latency=%6.1f`, put spaces around the sign. A comma ends a value only
// before a space or the next name: `12,5` is not 12.
const PAIR =
  /(?<![\p{L}\p{N}_.!-])([\p{L}\p{N}_.-]+)\s*=\s*("[^"]*"|'[^']*'|(?![^\s=,;|&]+=)(?:[^\s,;|&]|[,;|&](?![\p{L}_][\p{L}\p{N}_.-]*\s*=|\s|$))*|)/gu;
/** `latency: 900` is meant as a value, and is none. */
const ALMOST_PAIR =
  /(?<![\p{L}\p{N}_-])(\p{L}[\p{L}\p{N}_-]{0,63})["']?[\s:：＝]{1,8}(?:[-+]?\d[\d.]*|nan\b|inf\b)/giu;

function pairsIn(text: string, units?: Units): { name: string; value: string }[] {
  return Array.from(text.matchAll(PAIR), ({ 0: whole, 1: written = '', 2: value = '', index }) => {
    const name = written.toLowerCase();
    return {
      name,
      value: withUnit(name, value, text.slice(index + whole.length, index + whole.length + 40), units),
    };
  });
}

/** The pairs of any line, as they were written. A logger's prefix before the word MOSS is left out. */
export function pairsOf(line: string): [name: string, value: string][] {
  const text = line.slice(KEYWORD.exec(line)?.index ?? 0);
  return Array.from(text.matchAll(PAIR), ([, name = '', value = '']) => [name.toLowerCase(), value]);
}

function readPairs(text: string, emit: Emit, isFrame: boolean, units?: Units): void {
  const pairs = pairsIn(text, units);
  const series = pairs.find(({ name }) => name === 'series')?.value.replace(/^(["'])(.*)\1$/, '$2');
  if (isFrame) emit(FRAME, 1, series);
  // `frame=17` is a frame's number, not seventeen more frames.
  const isMetric = (name: string): boolean => METRIC_NAME.test(name) && name !== 'series' && name !== FRAME;
  for (const { name, value } of pairs) {
    if (isMetric(name)) emit(name, value, series);
    else if (name.includes('.')) {
      for (const part of name.split('.').filter(isMetric)) emit(part, `${name}=${value}`, series);
    }
  }
  for (const [whole, written = ''] of text.replaceAll(PAIR, ';').matchAll(ALMOST_PAIR)) {
    if (isMetric(written.toLowerCase())) emit(written.toLowerCase(), whole, series);
  }
}

function read(line: string, emit: Emit, units?: Units): void {
  const whole = KEYWORD.exec(line);
  const match = whole ?? GARBLED.exec(line);
  if (!match || (match.index > 0 && ECHOED_SOURCE.test(line.slice(0, match.index + 1)))) return;
  const rest = line.slice(match.index + match[0].length);
  if (whole) return readPairs(rest, emit, whole[1] === 'frame', units);
  // Such a line cannot count towards a PASS, but a bad value in it must still reach the judge.
  for (const { name, value } of pairsIn(rest)) {
    if (METRIC_NAME.test(name) && name !== FRAME) emit(name, `${match[0]} ${name}=${value}`);
  }
}

export const moss: Format = {
  metrics: 'any',
  countsFrames: true,
  ...PER_FRAME,
  start: (emit, units) => (line) => read(line, emit, units),
};
