// `moss check --log`.
import { Exit } from '../../shared/error.ts';
import { FRAME } from '../../shared/parsers/format.ts';
import type { Reading } from '../../shared/parsers/parser.ts';
import { cutMasked } from '../../shared/secrets.ts';
import { harmless, plural } from '../../shared/text.ts';
import { formatFigure } from '../check/definition/criterion-text.ts';
import type { LogSummary, SeriesSummary } from '../check/saved-log.ts';
import { print, printJson } from './print.ts';
import { paint } from '../view/colour.ts';
import { formatTable } from '../view/table.ts';

const nameOf = ({ metric, series }: Omit<Reading, 'value'>): string =>
  series ? `${metric}[${series}]` : metric;

function rowOf(summary: SeriesSummary): string[] {
  const { metric, unit, samples, sum, min, max } = summary;
  const figures = [min, sum / samples, max].map((value) => formatFigure(value, unit));
  return [nameOf(summary), String(samples), ...(metric === FRAME ? [] : figures)];
}

function printText(
  { lines, matched, series, examples, unused, recognised }: LogSummary,
  parser: string,
): void {
  print(`The ${parser} parser takes samples from ${matched} of ${plural(lines, 'line')}.`);
  if (recognised !== undefined) print(`This is the ${recognised} format.\nNext: use --parser ${recognised}`);
  if (unused.count > 0) print(`It cannot use the figures in ${plural(unused.count, 'line')}, such as:`);
  for (const { line, text } of unused.examples)
    print(harmless(`${String(line).padStart(5)}  ${text.slice(0, 160)}`));
  if (matched === 0) return;
  print();
  for (const { line, text, readings } of examples) {
    print(paint('dim', `${String(line).padStart(5)}  ${cutMasked(text, 160)}`));
    print(harmless(`       ${readings.map((reading) => `${nameOf(reading)}=${reading.value}`).join('  ')}`));
  }
  print(`\n${formatTable(['Metric', 'Samples', 'Min', 'Mean', 'Max'], series.map(rowOf))}`);
  const counted = series.filter(({ metric }) => metric === FRAME);
  if (counted.length === 0) return;
  const frames = plural(
    counted.reduce((total, { sum }) => total + sum, 0),
    'frame',
  );
  print(`\nIt counts ${frames}. Their rate needs the board's time stamps, which a saved log lacks.`);
}

export function showLog(summary: LogSummary & { parser: string }, { json }: { json?: boolean }): void {
  if (json) printJson({ version: 1, ...summary });
  else printText(summary, summary.parser);
  if (summary.matched === 0) process.exitCode = Exit.unproven;
}
