// A fleet's vitals in Prometheus's text format, version 0.0.4: base units, and no series for what is unknown.
import type { Vitals } from '../../device/fleet/watch.ts';
import { type App, appOf } from './apps.ts';

type Labels = Record<string, string>;
type Series = [value: number | null | undefined, labels?: Labels];

export interface Scraped {
  id: string;
  /** As the user registered them. */
  labels: Labels;
  /** Absent if the board is down. */
  vitals: Vitals | undefined;
}

const GAUGES: [name: string, help: string, read: (vitals: Vitals) => Series[]][] = [
  ['uptime_seconds', 'Time since the board booted.', ({ info }) => [[Math.round(info.uptimeMs / 1000)]]],
  [
    'reserved_seconds',
    'What is left of a reservation.',
    ({ info: { reservation } }) =>
      reservation ? [[Math.ceil(reservation.leftMs / 1000), { holder: reservation.name }]] : [],
  ],
  ['cpu_usage_ratio', 'Share of all cores in use.', ({ resources }) => [[ratio(resources.cpuPercent)]]],
  ['load1', 'Load average over one minute.', ({ resources }) => [[resources.load[0]]]],
  ['memory_size_bytes', 'Memory that Linux manages.', ({ resources }) => [[resources.memoryBytes]]],
  [
    'memory_available_bytes',
    'Memory that programs can get.',
    ({ resources }) => [[resources.memoryAvailableBytes]],
  ],
  [
    'disk_size_bytes',
    'Size of a file system.',
    ({ resources }) => resources.disks.map(({ mount, totalBytes }) => [totalBytes, { mount }]),
  ],
  [
    'disk_available_bytes',
    'Space that a user can fill.',
    ({ resources }) => resources.disks.map(({ mount, availableBytes }) => [availableBytes, { mount }]),
  ],
  [
    'accelerator_usage_ratio',
    'Load of the BPU, GPU or NPU.',
    ({ resources }) => Object.entries(resources.accelerators).map(([kind, load]) => [ratio(load), { kind }]),
  ],
  [
    'temperature_celsius',
    'Reading of a temperature sensor.',
    ({ temperature }) => bySensor(temperature.sensors),
  ],
  [
    'throttled',
    'Whether the board is being slowed down.',
    ({ temperature: { throttled } }) => [[throttled === null ? null : Number(throttled)]],
  ],
];

const STATES: App['state'][] = ['running', 'stopped', 'failed'];

const APP_FAMILIES: [name: string, help: string, read: (app: App) => Series[]][] = [
  [
    'app_info',
    'Which build an app is at.',
    ({ release, digest }) => [[1, { release: String(release ?? ''), digest: digest ?? '' }]],
  ],
  ['app_up', 'Whether an app is running.', ({ state }) => [[Number(state === 'running')]]],
  [
    'app_state',
    'Whether an app is in this state.',
    (app) => STATES.map((state) => [Number(app.state === state), { state }]),
  ],
  [
    'app_start_time_seconds',
    "When a running app was last started, by the host's clock.",
    ({ state, since }) => [[state === 'running' && since !== null ? Math.round(since / 1000) : null]],
  ],
  [
    'app_silent_seconds',
    'For how long a running service has printed no line.',
    ({ silentMs }) => [[silentMs === null ? null : silentMs / 1000]],
  ],
  [
    'app_restarts_total',
    'How often this release was started again after it had ended.',
    ({ restarts }) => [[restarts]],
  ],
  [
    'app_starts_at_boot',
    'Whether the board starts an app by itself.',
    ({ startsAtBoot }) => [[Number(startsAtBoot)]],
  ],
  [
    'app_changed',
    "Whether files of an app's shipped release have changed on the board since its build.",
    ({ changes }) => [[Number(changes !== null)]],
  ],
];

function byApp({ id, vitals }: Scraped, read: (app: App) => Series[]): Series[] {
  return (vitals?.services ?? []).flatMap((status) =>
    read(appOf(id, status)).map(([value, labels]): Series => [value, { app: status.name, ...labels }]),
  );
}

function ratio(percent: number | null): number | null {
  return percent === null ? null : Math.round(percent * 100) / 10_000;
}

/** Two sensors may share a name, and two series may not share their labels. */
function bySensor(sensors: Vitals['temperature']['sensors']): Series[] {
  return sensors.map(({ name, celsius }, index) => {
    const namesakes = sensors.slice(0, index).filter((other) => other.name === name).length;
    return [celsius, { sensor: namesakes === 0 ? name : `${name} #${namesakes + 1}` }];
  });
}

/** A label's name takes only ASCII letters, digits and `_`, so any other letter stands as its code. */
function userLabels(labels: Labels): Labels {
  const spell = (other: string): string =>
    /\p{ASCII}/u.test(other) ? '_' : `u${other.codePointAt(0)?.toString(16)}`;
  return Object.fromEntries(
    Object.entries(labels).map(([key, value]) => [
      `label_${key.toLowerCase().replaceAll(/\W/gu, spell)}`,
      value,
    ]),
  );
}

function line(name: string, device: string, [value, labels]: Series): string[] {
  if (value === null || value === undefined || !Number.isFinite(value)) return [];
  const pairs = Object.entries({ device, ...labels }).map(
    ([key, text]) => `${key}="${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  );
  return [`${name}{${pairs.join(',')}} ${value}\n`];
}

export function metricsText(fleet: Scraped[]): string {
  function family(short: string, help: string, read: (board: Scraped) => Series[]): string {
    const name = `moss_device_${short}`;
    const lines = fleet.flatMap((board) => read(board).flatMap((series) => line(name, board.id, series)));
    const type = name.endsWith('_total') ? 'counter' : 'gauge';
    return lines.length === 0 ? '' : `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
  }
  return [
    family('up', 'Whether the board answered.', ({ vitals }) => [[Number(vitals !== undefined)]]),
    family('labels', 'The labels that the device was registered with.', ({ labels }) => [
      [1, userLabels(labels)],
    ]),
    family('info', 'What the board is.', ({ vitals }) => {
      if (!vitals) return [];
      const { model, profile, os, kernel, arch } = vitals.info;
      return [[1, { model, profile, os, kernel, arch }]];
    }),
    ...GAUGES.map(([name, help, read]) => family(name, help, ({ vitals }) => (vitals ? read(vitals) : []))),
    ...APP_FAMILIES.map(([name, help, read]) => family(name, help, (board) => byApp(board, read))),
  ].join('');
}
