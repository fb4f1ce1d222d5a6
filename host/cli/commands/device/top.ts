import type { Command } from 'commander';
import { BOARD_METRICS } from '../../../../shared/parsers/metrics.ts';
import { holdBoard } from '../../../app/device/board.ts';
import { type Readings, jobsOn, monitor } from '../../../app/device/jobs.ts';
import type { Board } from '../../../device/link/board.ts';
import type { Job } from '../../../device/jobs/jobs.ts';
import type { BoardIdentity } from '../../../ledger/events/check.ts';
import { sparkline } from '../../../view/sparkline.ts';
import { duration, wholeNumber } from '../../../app/commands/flags.ts';
import { ranFor } from '../../../view/jobs.ts';
import { paint } from '../../../view/colour.ts';
import { deviceContext } from '../../boards/link.ts';
import { print, printJson } from '../../print.ts';
import { formatTable, type Cell } from '../../../view/table.ts';

const HISTORY = 40;
/** A screen of its own, without wrapping or a cursor. */
const ENTER = '\x1b[?1049h\x1b[?7l\x1b[?25l';
const LEAVE = '\x1b[?25h\x1b[?7h\x1b[?1049l';

interface Flags {
  every: number;
  count?: number;
  json?: boolean;
}

function shown(metric: string, value: number): string {
  if (metric === 'throttled') return value > 0 ? 'yes' : 'no';
  return `${value.toFixed(metric === 'cpu_freq' ? 0 : 1)} ${BOARD_METRICS.get(metric) ?? ''}`;
}

/** Drawn beside a full bar that is then cut off, so that a steady 5% does not fill the bars. */
function trendOf(metric: string, values: number[]): string {
  return sparkline([...values, metric === 'throttled' ? 1 : 100], HISTORY + 1).slice(0, -1);
}

function screenOf(title: string, history: Readings[], jobs: Job[]): string {
  const metrics = [...BOARD_METRICS.keys()].flatMap((metric): Cell[][] => {
    const values = history.flatMap((readings) => readings[metric] ?? []);
    const now = history.at(-1)?.[metric];
    if (values.length === 0) return [];
    const trend: Cell = { text: trendOf(metric, values), style: 'cyan' };
    return [[metric, now === undefined ? '' : shown(metric, now), shown(metric, Math.max(...values)), trend]];
  });
  const running = jobs.filter(({ end }) => !end).map((job) => [job.id, ranFor(job), job.command]);
  return [
    paint('bold', title),
    formatTable(['METRIC', 'NOW', 'PEAK', ''], metrics),
    running.length > 0 ? formatTable(['JOB', 'RAN', 'COMMAND'], running) : 'No job is running.',
    paint('dim', 'Ctrl+C to leave'),
  ].join('\n\n');
}

async function showLive(
  board: Board,
  { hostname, model, os }: BoardIdentity,
  flags: Flags,
  signal: AbortSignal,
): Promise<void> {
  const title = [board.id, model || hostname, os].join('  ');
  let history: Readings[] = [];
  const leave = (): void => void process.stdout.write(LEAVE);
  process.stdout.write(ENTER);
  process.once('exit', leave);
  try {
    const onReading = async (readings: Readings): Promise<boolean> => {
      history = [...history, readings].slice(-HISTORY);
      const screen = screenOf(title, history, (await jobsOn(board, { signal })).jobs);
      process.stdout.write(`\x1b[H${screen.replaceAll('\n', '\x1b[K\n')}\x1b[J`);
      return process.stdout.writable;
    };
    await monitor(board, flags.every, { signal, onReading });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    process.off('exit', leave);
    leave();
  }
}

function lineOf(readings: Readings): string {
  return [...BOARD_METRICS.keys()]
    .flatMap((metric) =>
      readings[metric] === undefined ? [] : `${metric} ${shown(metric, readings[metric])}`,
    )
    .join('   ');
}

async function printReadings(
  board: Board,
  { every, count = 1, json }: Flags,
  signal: AbortSignal,
): Promise<void> {
  const readings: Readings[] = [];
  function onReading(values: Readings): boolean {
    if (!json) print(lineOf(values));
    return readings.push(values) < count && process.stdout.writable;
  }
  await monitor(board, every, { signal, onReading });
  if (json) printJson({ device: board.id, readings });
}

export function define(command: Command): void {
  command
    .description("Watch a board's load, heat, clocks and jobs. Without a terminal it prints one reading.")
    .argument('<id>', 'the device, or local')
    .option('--every <duration>', 'time between readings, at least 100ms', duration, 1000)
    .option('--count <n>', 'print this many readings, one a line, and leave', wholeNumber(1))
    .option('--json', 'print the readings as JSON')
    .action(async (id: string, flags: Flags) => {
      const context = deviceContext();
      const { board, info } = await holdBoard(id, context);
      const isLive = process.stdout.isTTY && !flags.json && !flags.count;
      const shown = isLive
        ? showLive(board, info, flags, context.signal)
        : printReadings(board, flags, context.signal);
      await shown.finally(() => board.close());
    });
}
