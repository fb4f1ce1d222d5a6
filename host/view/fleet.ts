// Each probe's answers as one table, with a row or more for every board.
import { formatDuration } from '../../shared/duration.ts';
import { messageOf } from '../../shared/error.ts';
import { formatBytes } from '../../shared/size.ts';
import { harmless } from '../../shared/text.ts';
import type { DeviceResult } from '../device/fleet/each.ts';
import type { BoardFile, BoardListing } from '../device/fleet/files.ts';
import type { ProbeName, Reports } from '../device/fleet/probes.ts';
import { paint } from './colour.ts';
import { formatTable } from './table.ts';

const NONE = '-';
/** Of each board's processes, where there are several boards. --json has them all. */
const PROCESSES_EACH = 5;

interface View<Report> {
  header: string[];
  rows: (report: Report, isAlone: boolean) => string[][];
}

const percent = (value: number | null): string => (value === null ? NONE : `${Math.round(value)}%`);
const bytes = (value: number | null): string => (value === null ? NONE : formatBytes(value));
const degrees = ({ name, celsius }: { name: string; celsius: number }): string =>
  `${name} ${celsius.toFixed(1)}`;

function listingRows({ entries, total }: BoardListing): string[][] {
  const rows = entries.map(({ name, kind, mode, size, target }) => [
    mode.toString(8),
    kind === 'file' ? formatBytes(size) : NONE,
    name + { file: '', folder: '/', link: ` -> ${target}`, other: '' }[kind],
  ]);
  return total > entries.length ? [...rows, ['', '', `and ${total - entries.length} more`]] : rows;
}

function fileRows({ content, encoding, truncated }: BoardFile): string[][] {
  if (encoding === 'base64') return [['(not text: --json gives it as base64)']];
  const lines = harmless(content).replace(/\n$/, '').split('\n');
  return [...lines, ...(truncated ? ['(cut here: --max-bytes reads more)'] : [])].map((line) => [
    line.replaceAll('\t', '    ') || ' ',
  ]);
}

const VIEWS: { [Name in ProbeName]: View<Reports[Name]> } = {
  info: {
    header: ['HOST', 'MODEL', 'OS', 'KERNEL', 'ARCH', 'CORES', 'MEMORY', 'UP', 'RESERVED'],
    rows: ({ hostname, model, os, kernel, arch, cores, memoryBytes, uptimeMs, reservation }) => [
      [
        hostname,
        model,
        os,
        kernel,
        arch,
        String(cores),
        bytes(memoryBytes),
        formatDuration(uptimeMs),
        reservation ? `${reservation.name}, ${formatDuration(reservation.leftMs)} more` : '',
      ],
    ],
  },
  resources: {
    header: ['CPU', 'LOAD', 'MEMORY USED', 'ACCELERATOR', 'DISK FREE'],
    rows: ({ cpuPercent, load, memoryBytes, memoryAvailableBytes, accelerators, disks }) => [
      [
        percent(cpuPercent),
        load.map((value) => value.toFixed(2)).join(' '),
        `${bytes(memoryBytes - memoryAvailableBytes)} of ${bytes(memoryBytes)}`,
        Object.entries(accelerators)
          .map(([kind, value]) => `${kind} ${percent(value)}`)
          .join(', '),
        disks.map(({ mount, availableBytes }) => `${mount} ${bytes(availableBytes)}`).join(', '),
      ],
    ],
  },
  temperature: {
    header: ['HOTTEST', 'THROTTLED', 'SENSORS (°C)'],
    rows: ({ sensors, throttled }) => [
      [
        sensors.length === 0 ? NONE : `${Math.max(...sensors.map(({ celsius }) => celsius)).toFixed(1)} °C`,
        throttled === null ? NONE : throttled ? 'yes' : 'no',
        sensors.map(degrees).join(', ') || 'none found',
      ],
    ],
  },
  processes: {
    header: ['PID', 'USER', 'CPU', 'MEMORY', 'NAME'],
    rows: ({ processes }, isAlone) =>
      processes
        .slice(0, isAlone ? undefined : PROCESSES_EACH)
        .map(({ pid, user, cpuPercent, rssBytes, name }) => [
          String(pid),
          user,
          percent(cpuPercent),
          bytes(rssBytes),
          name,
        ]),
  },
  network: {
    header: ['INTERFACE', 'STATE', 'SPEED', 'RECEIVED', 'SENT', 'ADDRESSES'],
    rows: ({ interfaces }) =>
      interfaces.map(({ name, state, speedMbps, receivedBytes, sentBytes, addresses }) => [
        name,
        state,
        speedMbps === null ? NONE : `${speedMbps} Mbit/s`,
        bytes(receivedBytes),
        bytes(sentBytes),
        addresses.join(' '),
      ]),
  },
  cameras: {
    header: ['KIND', 'PATH', 'DRIVER', 'NAME'],
    rows: ({ cameras }) => cameras.map(({ kind, path, driver, name }) => [kind, path, driver, name]),
  },
  robotics: {
    header: ['ROS', 'HOBOT_DNN', 'DOMAIN IN .BASHRC', 'TOOLS'],
    rows: ({ distributions, hobotDnn, bashrcDomainId, tools }) => [
      [
        distributions.map(({ kind, name }) => `${kind} ${name}`.trim()).join(', '),
        hobotDnn ? 'yes' : 'no',
        bashrcDomainId,
        tools.join(' '),
      ],
    ],
  },
  file_read: { header: ['CONTENT'], rows: fileRows },
  file_list: { header: ['MODE', 'SIZE', 'NAME'], rows: listingRows },
};

export function fleetTable<Name extends ProbeName>(
  name: Name,
  results: DeviceResult<Reports[Name]>[],
): string {
  const { header, rows } = VIEWS[name];
  const lines = results.flatMap((result): { cells: string[]; error?: string }[] => {
    if (!result.ok) return [{ cells: [result.id], error: messageOf(result.error).replaceAll(/\s+/g, ' ') }];
    const found = rows(result.data, results.length === 1);
    return (found.length > 0 ? found : [['none']]).map((row) => ({
      cells: [result.id, ...row.map((cell) => cell || NONE)],
    }));
  });
  // An error runs across the columns, so it is added once they have their widths.
  const table = formatTable(
    ['DEVICE', ...header],
    lines.map(({ cells, error }) => (error === undefined ? cells : [...cells, '!'])),
  );
  return table
    .split('\n')
    .map((text, index) => {
      const error = lines[index - 1]?.error;
      return error === undefined ? text : text.slice(0, -1) + paint('red', `error: ${error}`);
    })
    .join('\n');
}
