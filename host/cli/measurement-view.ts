// A measurement's progress on stderr: one live line on a terminal, and a line now and then in a log.
import { formatDuration } from '../../shared/duration.ts';
import { unitOf } from '../../shared/parsers/metrics.ts';
import { formatFigure } from '../check/definition/criterion-text.ts';
import type { Listener } from '../ledger/events.ts';
import type { Gauge, Measuring } from '../ledger/events/check.ts';
import { sparkline } from '../report/sparkline.ts';
import { clearLiveLine, note, showLiveLine } from './print.ts';

const LOG_EVERY_MS = 10_000;
const SPARK_WIDTH = 10;
const SENSORS = ['temp', 'cpu', 'bpu', 'gpu', 'npu'];

const waitingFor = (holder: string): string =>
  `waiting for ${/\(deploy \S+\)$/.test(holder) ? '' : 'the measurement of '}${holder}`;

/** A fixed number of decimals keeps the line from jumping. */
function describeGauge({ metric, value, unit, recent }: Gauge, hasBars: boolean): string {
  const figure = `${metric} ${value.toFixed(Math.abs(value) < 1 ? 3 : 1)}${unit === '' || metric.startsWith(unit) ? '' : ` ${unit}`}`;
  return hasBars ? `${figure} ${sparkline(recent, SPARK_WIDTH)}` : figure;
}

function describeStage({ stage, detail, leftMs, elapsedMs = 0 }: Measuring): string {
  const seconds = (ms: number): string => formatDuration(Math.max(1, Math.ceil(ms / 1000)) * 1000);
  if (stage === 'waiting') return waitingFor(detail);
  if (stage === 'measuring') return leftMs === undefined ? seconds(elapsedMs) : `${seconds(leftMs)} left`;
  const doing = stage === 'starting' ? 'awaiting the first sample' : stage;
  return detail === '' ? doing : `${doing}: ${detail}`;
}

export function describeMeasuring(state: Measuring, hasBars: boolean): string {
  const { device, stage, link, gauges, sensors } = state;
  const head = [device, describeStage(state)];
  if (link === 'lost') return [...head, 'link lost, redialling'].join('  ');
  if (stage !== 'measuring' && stage !== 'warming up') return head.join('  ');
  const readings = SENSORS.filter((name) => !gauges.some(({ metric }) => metric === name)).flatMap((name) =>
    sensors[name] === undefined ? [] : `${name} ${formatFigure(Math.round(sensors[name]), unitOf(name))}`,
  );
  const figures = gauges.map((gauge, index) => describeGauge(gauge, hasBars && index < 2));
  return [...head, ...figures, ...readings].join('  ');
}

/** What deserves a line that stays. A terminal shows the stages in its live line. */
function newsIn(state: Measuring, before: Measuring | undefined): string | undefined {
  const { stage, link, detail, totalMs } = state;
  if (link !== (before?.link ?? 'up')) {
    return link === 'lost' ? 'the link is lost; redialling. A running job goes on.' : 'the link is back.';
  }
  if (stage === 'waiting' && (before?.stage !== stage || detail !== before.detail)) return waitingFor(detail);
  if (process.stderr.isTTY || stage === before?.stage) return undefined;
  if (stage === 'building') return 'building';
  if (stage !== 'measuring') return undefined;
  return totalMs === undefined
    ? 'measuring until the workload ends'
    : `measuring for ${formatDuration(totalMs)}`;
}

function liveLineOf(boards: Measuring[]): string {
  const open = boards.filter(({ stage }) => stage !== 'done');
  const [first] = open;
  if (!first) return '';
  const count = boards.length > 1 ? `[${boards.length - open.length} done, ${open.length} running]  ` : '';
  return count + describeMeasuring(first, true);
}

/** Shows `measuring` events, and nothing else: notices are for the caller's own listener. */
export function measurementView(): Listener {
  const boards = new Map<string, Measuring>();
  const loggedAt = new Map<string, number>();
  function log(device: string, text: string): void {
    note(text, 'dim');
    loggedAt.set(device, performance.now());
  }
  return (event) => {
    if (event.type === 'round_started') boards.clear();
    if (event.type !== 'measuring') return;
    const { device } = event;
    const news = newsIn(event, boards.get(device));
    boards.set(device, event);
    if (news !== undefined) log(device, `${device}: ${news}`);
    if (process.stderr.isTTY) {
      // The terminal is raw while a password is being typed.
      if (process.stdin.isRaw) clearLiveLine();
      else showLiveLine(liveLineOf([...boards.values()]));
    } else if (performance.now() - (loggedAt.get(device) ?? Infinity) > LOG_EVERY_MS) {
      log(device, describeMeasuring(event, false));
    }
  };
}
