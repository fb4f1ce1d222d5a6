// A board's measurement as it happens. It shows figures and bounds; only the judge says PASS.
import {
  boundsOf,
  unitFor,
  describeMeasuring,
  PANEL_SENSORS,
  sensorReadings,
  wholeSeconds,
} from '../../view/measuring.ts';
import type { Gauge, Measuring } from '../../ledger/events/check.ts';
import { visibleWidth } from '../pi.ts';
import { chart, isOutside } from './chart.ts';
import { bold, dim, tint } from '../../view/colour.ts';
import { cut, flat, meter, pad, spread } from './layout.ts';

const MOST_CHARTS = 2;
const MOST_BOARDS = 6;
const NARROW = 56;
const LABEL_WIDTH = 13;
const BOUND_WIDTH = 13;

/** A fixed number of decimals keeps the figure from jumping. The arrow says without colour that it is out. */
function figureOf(gauge: Gauge): string {
  const { value, low = -Infinity } = gauge;
  const size = Math.abs(value);
  const isCount = gauge.unit === '' && gauge.recent.every(Number.isInteger);
  const text = `${value.toFixed(isCount || size >= 1000 ? 0 : size < 1 ? 3 : 1)} ${unitFor(gauge)}`.trimEnd();
  return isOutside(gauge, value) ? tint(['bold', 'red'], `${text} ${value < low ? '▼' : '▲'}`) : bold(text);
}

function gaugeLines(gauge: Gauge, width: number, height: number): string[] {
  const name = flat(gauge.metric);
  const bounds = boundsOf(gauge);
  if (width < NARROW || height === 1) {
    const head = spread(`${name} ${figureOf(gauge)}`, dim(bounds.map(({ label }) => label).join(' ')), width);
    return [head, ...chart(gauge, width, height - 1).lines];
  }
  const drawn = chart(gauge, width - LABEL_WIDTH - BOUND_WIDTH, height);
  const labels = [name, figureOf(gauge)];
  return drawn.lines.map((line, row) => {
    const beside = bounds.filter(({ value }) => drawn.lineOf(value) === row).map(({ label }) => label);
    return `${pad(cut(labels[row] ?? '', LABEL_WIDTH - 1), LABEL_WIDTH)}${line} ${dim(beside.join(' '))}`;
  });
}

function headLines(state: Measuring, width: number): string[] {
  const { device, stage, detail, link, elapsedMs = 0, totalMs, leftMs } = state;
  const linkState =
    link === 'lost' ? tint('yellow', '○ link lost') : `${tint('green', '●')} ${dim('link up')}`;
  const aside = stage === 'connecting' ? '' : linkState;
  const doing = `${bold(flat(device))}  ${stage}`;
  if (stage !== 'measuring') return [spread(`${doing}  ${dim(flat(detail))}`, aside, width)];
  if (leftMs === undefined || !totalMs) return [spread(`${doing}  ${wholeSeconds(elapsedMs)}`, aside, width)];
  const left = `${wholeSeconds(leftMs)} left`.padStart(`${wholeSeconds(totalMs)} left`.length);
  const clock = (room: number): string => `${meter(elapsedMs / totalMs, room - left.length - 1)} ${left}`;
  const room = width - visibleWidth(doing + aside) - 5;
  return room < 24
    ? [spread(doing, aside, width), clock(width)]
    : [spread(`${doing}  ${clock(room)}`, aside, width)];
}

/** As many to a line as fit, none of them split. */
function flow(items: string[], width: number): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const joined = `${lines.at(-1)}   ${item}`;
    if (lines.length > 0 && visibleWidth(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(item);
  }
  return lines;
}

function readingsOf(state: Measuring, charted: Gauge[]): string[] {
  const others = state.gauges.filter((gauge) => !charted.includes(gauge));
  const throttled = state.sensors.throttled ? [tint('yellow', 'throttled')] : [];
  return [
    ...others.map((gauge) => `${dim(flat(gauge.metric))} ${figureOf(gauge)}`),
    ...sensorReadings(state, PANEL_SENSORS, dim),
    ...throttled,
  ];
}

function boardLines(state: Measuring, width: number, chartHeight: number): string[] {
  const head = headLines(state, width);
  // The last figures that came would pass for current ones.
  if (state.link === 'lost') return [...head, dim('Redialling. A running job goes on.')];
  const isMain = ({ metric }: Gauge): number => Number(/^(fps|latency)\b/.test(metric));
  const charted = state.gauges.toSorted((a, b) => isMain(b) - isMain(a)).slice(0, MOST_CHARTS);
  const gap = chartHeight > 2 ? [''] : [];
  return [
    ...head,
    ...charted.flatMap((gauge) => [...gap, ...gaugeLines(gauge, width, chartHeight)]),
    ...(charted.length > 0 ? gap : []),
    ...flow(readingsOf(state, charted), width),
  ];
}

/** One board in full, or a fleet with a line for each board that is still at work. */
export function measurementLines(boards: Measuring[], width: number, chartHeight: number): string[] {
  const open = boards.filter(({ stage }) => stage !== 'done');
  const [first] = open;
  if (!first) return [];
  if (boards.length === 1) return boardLines(first, width, chartHeight);
  return [
    dim(`${boards.length - open.length} done, ${open.length} running`),
    ...open.slice(0, MOST_BOARDS).map((state) => cut(fleetLine(state, width), width)),
  ];
}

function fleetLine(state: Measuring, width: number): string {
  const line = flat(describeMeasuring(state, width >= NARROW));
  return state.link === 'lost' ? tint('yellow', line) : line;
}
