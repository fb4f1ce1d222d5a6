// `moss check --log`.
import { FRAME } from '../../shared/parsers/format.ts';
import type { Reading } from '../../shared/parsers/parser.ts';
import { cutMasked } from '../../shared/secrets.ts';
import { harmless, plural } from '../../shared/text.ts';
import { formatFigure } from '../check/definition/criterion-text.ts';
import { describeSuggestions } from '../check/judge/suggest.ts';
import type { LogSummary, SeriesSummary } from '../check/saved-log.ts';
import { paint } from './colour.ts';
import { formatTable } from './table.ts';

const nameOf = ({ metric, series }: Omit<Reading, 'value'>): string =>
  series ? `${metric}[${series}]` : metric;

const quoted = ({ line, text }: { line: number; text: string }): string =>
  harmless(`${String(line).padStart(5)}  ${cutMasked(text, 160)}`);

function rowOf(summary: SeriesSummary): string[] {
  const { metric, unit, samples, sum, min, max } = summary;
  const figures = [min, sum / samples, max].map((value) => formatFigure(value, unit));
  return [nameOf(summary), String(samples), ...(metric === FRAME ? [] : figures)];
}

export function formatLog(
  { lines, matched, series, examples, unused, recognised, recognisedLines = [], suggestions }: LogSummary,
  parser: string,
): string {
  const rows: string[] = [];
  rows.push(`The ${parser} parser takes samples from ${matched} of ${plural(lines, 'line')}.`);
  if (recognised !== undefined) {
    const advice = `This is the ${recognised} format.\nNext: use --parser ${recognised}`;
    return [...rows, 'These lines look like figures:', ...recognisedLines.map(quoted), advice].join('\n');
  }
  if (suggestions.length > 0) rows.push(describeSuggestions(suggestions));
  if (unused.count > 0) rows.push(`It cannot use the figures in ${plural(unused.count, 'line')}, such as:`);
  rows.push(...unused.examples.map(quoted));
  if (matched === 0) return rows.join('\n');
  rows.push('');
  for (const { line, text, readings } of examples) {
    rows.push(paint('dim', `${String(line).padStart(5)}  ${cutMasked(text, 160)}`));
    rows.push(
      harmless(`       ${readings.map((reading) => `${nameOf(reading)}=${reading.value}`).join('  ')}`),
    );
  }
  rows.push(`\n${formatTable(['Metric', 'Samples', 'Min', 'Mean', 'Max'], series.map(rowOf))}`);
  const counted = series.filter(({ metric }) => metric === FRAME);
  if (counted.length === 0) return rows.join('\n');
  const frames = plural(
    counted.reduce((total, { sum }) => total + sum, 0),
    'frame',
  );
  rows.push(`\nIt counts ${frames}. Their rate needs the board's time stamps, which a saved log lacks.`);
  return rows.join('\n');
}
