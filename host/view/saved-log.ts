// `moss check --log`.
import { FRAME } from '../../shared/parsers/format.ts';
import type { Reading } from '../../shared/parsers/parser.ts';
import { cutMasked } from '../../shared/secrets.ts';
import { harmless, plural } from '../../shared/text.ts';
import { formatFigure } from '../check/definition/criterion-text.ts';
import type { LogSummary, SeriesSummary } from '../check/saved-log.ts';
import { paint } from './colour.ts';
import { formatTable } from './table.ts';

const nameOf = ({ metric, series }: Omit<Reading, 'value'>): string =>
  series ? `${metric}[${series}]` : metric;

function rowOf(summary: SeriesSummary): string[] {
  const { metric, unit, samples, sum, min, max } = summary;
  const figures = [min, sum / samples, max].map((value) => formatFigure(value, unit));
  return [nameOf(summary), String(samples), ...(metric === FRAME ? [] : figures)];
}

export function formatLog(
  { lines, matched, series, examples, unused, recognised }: LogSummary,
  parser: string,
): string {
  const rows: string[] = [];
  rows.push(`The ${parser} parser takes samples from ${matched} of ${plural(lines, 'line')}.`);
  if (recognised !== undefined)
    rows.push(`This is the ${recognised} format.\nNext: use --parser ${recognised}`);
  if (unused.count > 0) rows.push(`It cannot use the figures in ${plural(unused.count, 'line')}, such as:`);
  for (const { line, text } of unused.examples)
    rows.push(harmless(`${String(line).padStart(5)}  ${text.slice(0, 160)}`));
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
