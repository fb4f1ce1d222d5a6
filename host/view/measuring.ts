// A measurement in progress, in words.
import { formatDuration } from '../../shared/duration.ts';
import { unitOf } from '../../shared/parsers/metrics.ts';
import { formatFigure } from '../check/definition/criterion-text.ts';
import type { Gauge, Measuring } from '../ledger/events/check.ts';
import { sparkline } from './sparkline.ts';

const SPARK_WIDTH = 10;
const LINE_SENSORS = ['temp', 'cpu', 'bpu', 'gpu', 'npu'];
export const PANEL_SENSORS = ['temp', 'bpu', 'gpu', 'npu', 'cpu', 'mem'];

export const wholeSeconds = (ms: number): string => formatDuration(Math.max(1, Math.ceil(ms / 1000)) * 1000);

/** Such as `temp 61 °C`, for each of these sensors that the board has and that no gauge shows already. */
export function sensorReadings(
  { gauges, sensors }: Measuring,
  names: string[],
  label = (name: string): string => name,
): string[] {
  return names.flatMap((name) =>
    sensors[name] === undefined || gauges.some(({ metric }) => metric === name)
      ? []
      : `${label(name)} ${formatFigure(Math.round(sensors[name]), unitOf(name))}`,
  );
}

export const waitingFor = (holder: string): string =>
  `waiting for ${/^the reservation of |\((deploy \S+|restart)\)$/.test(holder) ? '' : 'the measurement of '}${holder}`;

/** A fixed number of decimals keeps the line from jumping. */
function describeGauge({ metric, value, unit, recent }: Gauge, hasBars: boolean): string {
  const figure = `${metric} ${value.toFixed(Math.abs(value) < 1 ? 3 : 1)}${unit === '' || metric.startsWith(unit) ? '' : ` ${unit}`}`;
  return hasBars ? `${figure} ${sparkline(recent, SPARK_WIDTH)}` : figure;
}

function describeStage({ stage, detail, leftMs, elapsedMs = 0 }: Measuring): string {
  if (stage === 'waiting') return waitingFor(detail);
  if (stage === 'measuring')
    return leftMs === undefined ? wholeSeconds(elapsedMs) : `${wholeSeconds(leftMs)} left`;
  const doing = stage === 'starting' ? 'awaiting the first sample' : stage;
  return detail === '' ? doing : `${doing}: ${detail}`;
}

export function describeMeasuring(state: Measuring, hasBars: boolean): string {
  const { device, stage, link, gauges } = state;
  const head = [device, describeStage(state)];
  if (link === 'lost') return [...head, 'link lost, redialling'].join('  ');
  if (stage !== 'measuring' && stage !== 'warming up') return head.join('  ');
  const figures = gauges.map((gauge, index) => describeGauge(gauge, hasBars && index < 2));
  return [...head, ...figures, ...sensorReadings(state, LINE_SENSORS)].join('  ');
}

export const unitFor = ({ metric, unit }: Gauge): string => (metric.startsWith(unit) ? '' : unit);

export function boundsOf(gauge: Gauge): { value: number; label: string }[] {
  return Object.entries({ max: gauge.high, min: gauge.low }).flatMap(([word, value]) =>
    value === undefined ? [] : { value, label: `${word} ${formatFigure(value, unitFor(gauge))}` },
  );
}
