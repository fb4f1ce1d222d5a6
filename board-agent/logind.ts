// What systemd-logind does to a user's processes and shared memory when their last login ends.
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, join } from 'node:path';
import { readText } from './proc.ts';
import { expand } from './sensors/sysfs.ts';

/** Below this an account is the system's, whose shared memory logind leaves alone. */
const FIRST_USER_ID = 1000;

export interface Account {
  name: string;
  uid: number;
}

export function currentAccount(): Account {
  const uid = process.getuid?.() ?? 0;
  try {
    return { name: userInfo().username, uid };
  } catch {
    // A container may run under an id that has no name.
    return { name: String(uid), uid };
  }
}

/** Drop-ins follow the main file in order of name, and of two with one name the one in /etc counts. */
function readSettings(root: string): Map<string, string> {
  const dropIns = new Map(
    ['usr/lib', 'run', 'etc']
      .flatMap((place) => expand(root, `${place}/systemd/logind.conf.d/*.conf`))
      .map((path) => [basename(path), path]),
  );
  const ordered = [...dropIns].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, path]) => path);
  const text = [join(root, 'etc/systemd/logind.conf'), ...ordered].map(readText).join('\n');
  return new Map(
    Array.from(text.matchAll(/^ *(\w+) *=(.*)/gm), ([, key = '', value = '']) => [key, value.trim()]),
  );
}

export interface LogoutPolicy {
  killsProcesses: boolean;
  removesSharedMemory: boolean;
  /** The user's service manager runs on after the logout, and can shelter the agent. */
  lingers: boolean;
}

export function logoutPolicy({ name, uid }: Account, root = '/'): LogoutPolicy {
  if (!existsSync(join(root, 'run/systemd/seats'))) {
    return { killsProcesses: false, removesSharedMemory: false, lingers: false };
  }
  const settings = readSettings(root);
  const isOn = (key: string, fallback: string): boolean =>
    /^(yes|true|on|1)$/i.test(settings.get(key) ?? fallback);
  const users = (key: string, fallback = ''): string[] => (settings.get(key) ?? fallback).match(/\S+/g) ?? [];
  const only = users('KillOnlyUsers');
  const isTarget = only.length > 0 ? only.includes(name) : isOn('KillUserProcesses', 'no');
  const lingers = existsSync(join(root, 'var/lib/systemd/linger', name));
  return {
    killsProcesses: isTarget && !users('KillExcludeUsers', 'root').includes(name),
    removesSharedMemory: isOn('RemoveIPC', 'yes') && uid >= FIRST_USER_ID && !lingers,
    lingers,
  };
}

export function logoutWarnings(account: Account, root = '/'): string[] {
  const { killsProcesses, removesSharedMemory, lingers } = logoutPolicy(account, root);
  const hasRos = expand(root, 'opt/*ros').length > 0;
  const isKilled = killsProcesses && !lingers;
  const harms = [
    ...(isKilled ? ['kills running jobs (KillUserProcesses)'] : []),
    ...(removesSharedMemory && hasRos
      ? ['removes the shared memory that ROS nodes talk through (RemoveIPC)']
      : []),
  ];
  if (harms.length === 0) return [];
  return [
    `When ${account.name}'s last login ends, as after --detach or a lost link, this board ${harms.join(' and ')}. ` +
      `To prevent it, run there: sudo loginctl enable-linger ${account.name}` +
      (isKilled ? '. That holds once the agent has been idle for 10 minutes, and so starts anew.' : ''),
  ];
}
