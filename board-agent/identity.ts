// Who the board is, from files alone: this runs at every check, and must start no process.
import { availableParallelism, homedir, hostname, release, totalmem, type } from 'node:os';
import type { Identity } from '../shared/generated/moss/board/v1/Identity.ts';
import { VERSION } from '../shared/version.ts';
import { currentAccount, logoutWarnings } from './logind.ts';
import { BOOT_ID, HAS_PROC, uptimeMs } from './proc.ts';
import type { Context } from './routes.ts';
import { detectProfile, modelOf } from './sensors/profiles.ts';
import { openSensors, readGovernor } from './sensors/sensors.ts';
import { readValue } from './sensors/sysfs.ts';

const SERIALS = [
  'sys/class/socinfo/soc_uid',
  'sys/class/boardinfo/soc_uid',
  'sys/firmware/devicetree/base/serial-number',
];

function systemName(root: string): string {
  const name = /^PRETTY_NAME="?([^"\n]+)/m.exec(readValue(root, 'etc/os-release'))?.[1] ?? type();
  // RDK images keep their own version here.
  const image = readValue(root, 'etc/version');
  return /^\S{1,40}$/.test(image) ? `${name} (image ${image})` : name;
}

function metricsOf(root: string): string[] {
  const sensors = openSensors(root);
  const readable = Object.keys(sensors.read());
  sensors.close();
  return ['cpu', ...readable, ...(HAS_PROC ? ['job_cpu', 'job_rss'] : [])];
}

export function identify({ folder, hash }: Pick<Context, 'folder' | 'hash'>, root = '/'): Identity {
  const account = currentAccount();
  return {
    hostname: hostname(),
    model: modelOf(root),
    profile: detectProfile(root).name,
    serial: SERIALS.map((path) => readValue(root, path)).find(Boolean),
    os: systemName(root),
    kernel: release(),
    arch: process.arch,
    cores: availableParallelism(),
    memoryBytes: totalmem(),
    user: account.name,
    home: homedir(),
    bootId: BOOT_ID,
    uptimeMs: uptimeMs(),
    governor: readGovernor(root),
    metrics: metricsOf(root),
    // Only a login over SSH ends with the link.
    warnings: process.env.SSH_CONNECTION ? logoutWarnings(account, root) : [],
    agent: {
      version: VERSION,
      hash,
      nodeVersion: process.versions.node,
      pid: process.pid,
      folder,
      rssBytes: process.memoryUsage.rss(),
    },
  };
}
