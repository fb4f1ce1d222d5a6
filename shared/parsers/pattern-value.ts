// The value that an own pattern means. People write patterns for their healthy lines, and `latency=(\d+)ms` then
// takes 40 of 40.9, or passes over `latency=-900ms` and `latency=2s`, which are the lines that matter.
import { unitOf } from './metrics.ts';
import { withUnit } from './quantity.ts';
import type { Units } from './units.ts';

export type Matcher = (line: string) => RegExpExecArray | null;
export interface Found {
  /** As it was printed, with its unit. */
  value: string;
  series: string | undefined;
}

const BEFORE = /(?:(?<![\w.])-)?(?:\d+\.)?\d*$/;
const AFTER = /^\d*(?:\.\d+)?(?:e[-+]?\d+)?/i;
const TOKEN =
  /(?<![\w.])-?(?:\d+(?:,\d{3}(?!\d)){0,4}(?:\.\d+)?(?:e[-+]?\d+)?|(?:nan|inf(?:inity)?|none|null)(?=ms|\b))( ?(?:[mnuµμ]?s|sec)\b)?/gi;
/** `1,234.5` or `12,5`, standing alone, unlike the fields of a list. */
const WITH_COMMA = /(?<![\w.,])(?:\d{1,3}(?:,\d{3}){1,4}(?:\.\d+)?|\d{1,9},\d{1,9})(?![.,]?\d)/g;
const MOST_TOKENS = 8;
const STAND_INS = ['7', '7.7', '7.77', '7.777'];

const capturedIn = (match: RegExpExecArray): string =>
  (match.groups?.value ?? match.slice(1).find(Boolean) ?? '').trim();

/** A number with a comma, of which the match has only one side. It is named and not read: `1,234` has two meanings. */
function cutAtComma(metric: string, match: RegExpExecArray, text: string, units?: Units): string | undefined {
  if (!unitOf(metric, units) || !match.input.includes(',')) return undefined;
  const [start, end] = [match.index, match.index + match[0].length];
  for (const { 0: number, index } of match.input.matchAll(WITH_COMMA)) {
    const last = index + number.length;
    const losesEnd = index < end && end < last && match[0].endsWith(text);
    const losesStart = index < start && start < last && match[0].startsWith(text);
    if (!losesEnd && !losesStart) continue;
    const whole = withUnit(metric, number, match.input.slice(last, last + 40), units);
    if (whole !== number || /[:=] *$/.test(match.input.slice(Math.max(0, index - 9), index))) return whole;
  }
  return undefined;
}

/** The whole number that the captured text is part of. */
function wholeValue(metric: string, match: RegExpExecArray, units?: Units): string {
  const text = capturedIn(match);
  if (!/^[-+]?[\d.]+$/.test(text)) return text;
  const cut = cutAtComma(metric, match, text, units);
  if (cut !== undefined) return cut;
  let whole = text;
  // V8's linear engine does not say where a group lies. Of several places, a whole number is the one that was meant.
  for (let at = match[0].length; at > 0 && (at = match[0].lastIndexOf(text, at - 1)) !== -1;) {
    const [start, end] = [match.index + at, match.index + at + text.length];
    const before = BEFORE.exec(match.input.slice(Math.max(0, start - 40), start))?.[0] ?? '';
    const after = AFTER.exec(match.input.slice(end, end + 40))?.[0] ?? '';
    const found = withUnit(
      metric,
      before + text + after,
      match.input.slice(end + after.length, end + after.length + 40),
      units,
    );
    if (before === '' && after === '') return found;
    if (whole === text) whole = found;
  }
  return whole;
}

/** A line that would match, if only its value were a plain one. */
function nearMiss(matcher: Matcher, line: string): Found | undefined {
  let tried = 0;
  for (const { 0: value, 1: unit, index } of line.matchAll(TOKEN)) {
    if (++tried > MOST_TOKENS) break;
    const endings = unit === undefined ? [''] : [unit, 'ms', ' ms'];
    for (const standIn of STAND_INS) {
      for (const ending of endings) {
        const match = matcher(line.slice(0, index) + standIn + ending + line.slice(index + value.length));
        const isThere = match && match.index <= index && index < match.index + match[0].length;
        if (isThere && capturedIn(match) === standIn) return { value, series: match.groups?.series };
      }
    }
  }
  return undefined;
}

export function valueReader(
  metric: string,
  source: string,
  matcher: Matcher,
  units?: Units,
): (line: string) => Found | undefined {
  // A line without the pattern's longest words is not worth a second look.
  const words = source.replaceAll(/\\.|\[[^\]]*\]|\(\?<\w+>/g, ' ').match(/\p{L}{3,}/gu) ?? [];
  const needed = words.sort((a, b) => b.length - a.length).slice(0, source.includes('|') ? 0 : 2);
  return (line) => {
    const match = matcher(line);
    if (match) return { value: wholeValue(metric, match, units), series: match.groups?.series };
    return needed.every((word) => line.includes(word)) ? nearMiss(matcher, line) : undefined;
  };
}
