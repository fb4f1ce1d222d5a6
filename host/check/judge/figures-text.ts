// A measurement's figures as rows of text, the same on every screen and for the model.
import { USAGE_METRICS } from '../../../shared/parsers/metrics.ts';
import type { MetricFigures } from '../../ledger/record.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import { FIGURE_STATS, labelOfFigures } from './figures.ts';

export interface TextTable {
  header: string[];
  rows: string[][];
}

const isUsage = ({ source, metric }: MetricFigures): boolean =>
  source === 'board' && USAGE_METRICS.has(metric);

const OVER = {
  samples: '',
  windows: '',
  reports: 'of reports, not of single frames',
  summary: "the program's summary",
};

function metricTable(figures: readonly MetricFigures[]): TextTable {
  const shown = figures.filter((row) => !isUsage(row));
  const rows = shown.map((row) => {
    const label = labelOfFigures(row);
    const hasTwin = shown.some((other) => other !== row && labelOfFigures(other) === label);
    const numbers = FIGURE_STATS.map((stat) => row[stat]).map((value) =>
      value === null ? '-' : formatFigure(value),
    );
    const notes = [hasTwin && `from the ${row.source}`, OVER[row.over], row.partial && 'partial'];
    return [label, ...numbers, row.unit, notes.filter(Boolean).join(', ')];
  });
  return { header: ['Metric', ...FIGURE_STATS, 'Unit', 'Note'], rows };
}

/** Each process with its busy threads under it, the busiest first. Rates are means, and memory is the peak. */
function processTable(figures: readonly MetricFigures[]): TextTable {
  const usage = figures.filter(isUsage);
  const find = (metric: string, name: string | null): MetricFigures | undefined =>
    usage.find((row) => row.metric === metric && row.series === name);
  const cell = (value: number | null | undefined, unit: string): string =>
    typeof value === 'number' ? formatFigure(Number(value.toFixed(unit === 'MB/s' ? 1 : 0)), unit) : '-';
  const busiest = (metric: string): MetricFigures[] =>
    usage.filter((row) => row.metric === metric).sort((a, b) => b.mean - a.mean);
  const rows = busiest('process_cpu').flatMap(({ series: name, mean }) => {
    const [read, written] = [find('process_read', name), find('process_write', name)];
    const threads = busiest('thread_cpu').filter(({ series }) => series?.startsWith(`${name}/`));
    const isOnlyMain = threads.length === 1 && threads[0]?.series === `${name}/main`;
    return [
      [
        name ?? '',
        cell(mean, '%'),
        cell(find('process_wait', name)?.mean, '%'),
        cell(read && written && read.mean + written.mean, 'MB/s'),
        cell(find('process_rss', name)?.max, 'MB'),
      ],
      ...(isOnlyMain ? [] : threads).map(({ series, mean: own }) => [
        series ?? '',
        cell(own, '%'),
        cell(find('thread_wait', series)?.mean, '%'),
        cell(find('thread_io', series)?.mean, 'MB/s'),
        '',
      ]),
    ];
  });
  return { header: ['Process or thread', 'CPU', 'Waiting for a core', 'Disk', 'Memory'], rows };
}

function withoutEmptyColumns({ header, rows }: TextTable): TextTable {
  const kept = (cells: string[]): string[] => cells.filter((_, column) => rows.some((row) => row[column]));
  return { header: kept(header), rows: rows.map(kept) };
}

const BRIEF_ROWS = [14, 5];

/** `isBrief` keeps the first rows of each table, and counts the rest. */
export function figureTables(
  figures: readonly MetricFigures[],
  isBrief = false,
): (TextTable & { more: number })[] {
  return [metricTable(figures), processTable(figures)]
    .map(({ header, rows }, index) => {
      const kept = isBrief ? rows.slice(0, BRIEF_ROWS[index]) : rows;
      return { ...withoutEmptyColumns({ header, rows: kept }), more: rows.length - kept.length };
    })
    .filter(({ rows }) => rows.length > 0);
}

/** For the model. */
export function describeFigures(figures: readonly MetricFigures[]): string[] {
  return figureTables(figures, true).flatMap(({ header, rows, more }) => [
    ...[header, ...rows].map((cells) => cells.join(' | ').replace(/[ |]+$/, '')),
    ...(more > 0 ? [`(${more} more)`] : []),
  ]);
}
