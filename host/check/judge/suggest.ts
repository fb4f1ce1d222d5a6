// For a log that gave no sample: the lines that look like figures, each with a pattern that would read it.
import { BOARD_METRICS, METRIC_NAME, unitOf } from '../../../shared/parsers/metrics.ts';
import { scaleBetween, unitNamed } from '../../../shared/parsers/units.ts';
import { SETTING, TAGS } from '../../../shared/parsers/unread.ts';
import { cutMasked } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';

export interface Suggestion {
  /** The first line of its kind, and how many there were. */
  text: string;
  lines: number;
  metric: string;
  pattern: string;
  unit?: string;
}

const MOST_SUGGESTED = 5;
const WIDTH = 160;
const FIGURE =
  /(?<![\p{L}\p{N}_/.-])(\p{L}[\p{L}\p{N}_]{0,31}(?: \p{L}{2,16})?)(["']? {0,4}[:=：] {0,8}| {1,8})(-?\d+(?:\.\d+)?)(?![\dx:/-]|\.\d)(?: ?([\p{L}%]{1,8})(?![\p{L}_]| ?[:=]))?/gu;
const NO_FIGURE =
  /(?:^|_)(?:line|pid|id|port|version|errno|code|status|frame|step|iter|index|seq|info|warn|warning|error|debug)$/;

function suggestionsIn(text: string): Omit<Suggestion, 'lines'>[] {
  const line = text.slice(0, WIDTH * 4).replace(TAGS, '');
  if (SETTING.test(line)) return [];
  return [...line.matchAll(FIGURE)].flatMap(([, label = '', sign = '', amount = '', word = '']) => {
    const name = label.toLowerCase().replace(' ', '_');
    const metric = BOARD_METRICS.has(name) ? `own_${name}` : name;
    const named = unitNamed(word);
    const unit = named && scaleBetween(named, unitOf(metric) || named) ? named : undefined;
    // A word and a whole number, with no sign between and no unit after, is most often a count in a sentence.
    const isFigure = sign.trim() !== '' || unit !== undefined || amount.includes('.');
    if (!isFigure || NO_FIGURE.test(name) || !METRIC_NAME.test(metric)) return [];
    const between = sign.replace("'", '.').replaceAll(/ +/g, String.raw`\s*`);
    const start = /^\w/.test(label) ? String.raw`\b` : '';
    return [{ text, metric, pattern: String.raw`${start}${label}${between}(-?[\d.]+)`, unit }];
  });
}

/** The commonest first. */
export function suggestPatterns(lines: readonly string[]): Suggestion[] {
  const found = new Map<string, Suggestion>();
  for (const one of lines.flatMap(suggestionsIn)) {
    const first = found.get(one.metric) ?? { ...one, lines: 0 };
    found.set(one.metric, { ...first, lines: first.lines + 1 });
  }
  return [...found.values()].sort((a, b) => b.lines - a.lines).slice(0, MOST_SUGGESTED);
}

/** As it is written under `metrics:`. */
export function writtenPattern({ metric, pattern, unit }: Suggestion): string {
  return `${metric}: ${unit ? `{ pattern: '${pattern}', unit: '${unit}' }` : `'${pattern}'`}`;
}

/** Empty if there are none. */
export function describeSuggestions(suggestions: readonly Suggestion[]): string {
  if (suggestions.length === 0) return '';
  const lines = [...new Set(suggestions.map(({ text }) => `  ${harmless(cutMasked(text, WIDTH))}`))];
  const patterns = suggestions.map((one) => `    ${writtenPattern(one)}`);
  const advice = ['To read them, add to the check:', '  metrics:', ...patterns];
  return ['These lines look like figures:', ...lines, ...advice].join('\n');
}
