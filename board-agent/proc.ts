// What /proc says of processes. Where there is no /proc (macOS), a process is known by its id alone.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { readBootId } from '../shared/boot-id.ts';
import { hasCode } from '../shared/error.ts';

export const HAS_PROC = existsSync('/proc/self/stat');

/** USER_HZ, which Linux fixes at 100 on every architecture that Node runs on. */
export const TICK_MS = 10;

/** The file's text, or nothing: files under /proc and /sys come, go and refuse at any moment. */
export function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export const BOOT_ID = readBootId();

/** One clock for every agent on the board, which no change of the date can move. */
export function uptimeMs(): number {
  return uptime() * 1000;
}

export interface ProcessStat {
  pid: number;
  name: string;
  isDead: boolean;
  isSuspended: boolean;
  /** In a wait that no signal ends: for a disk, or inside a driver. */
  isBlocked: boolean;
  parent: number;
  group: number;
  session: number;
  /** The CPU time of the process, and of the children that it has waited for. */
  cpuTicks: number;
  /** Without the children. */
  ownTicks: number;
  startTicks: number;
  rssPages: number;
  ignoresInterrupt: boolean;
  /** It catches SIGINT, or blocks it to take it in its own time. */
  handlesInterrupt: boolean;
}

export function parseStat(text: string): ProcessStat | undefined {
  const nameEnd = text.lastIndexOf(')');
  if (nameEnd < 0) return undefined;
  const fields = text.slice(nameEnd + 2).split(' ', 32);
  // Numbered as in proc(5).
  const field = (number: number): number => Number(fields[number - 3]);
  return {
    pid: Number.parseInt(text),
    name: text.slice(text.indexOf('(') + 1, nameEnd),
    // A zombie whose other threads still run is not dead.
    isDead: (fields[0] === 'Z' || fields[0] === 'X') && field(20) <= 1,
    isSuspended: fields[0] === 'T',
    isBlocked: fields[0] === 'D',
    parent: field(4),
    group: field(5),
    session: field(6),
    cpuTicks: field(14) + field(15) + field(16) + field(17),
    ownTicks: field(14) + field(15),
    startTicks: field(22),
    rssPages: field(24),
    ignoresInterrupt: (field(33) & 2) !== 0,
    handlesInterrupt: ((field(32) | field(34)) & 2) !== 0,
  };
}

export function statOf(pid: number): ProcessStat | undefined {
  return parseStat(readText(`/proc/${pid}/stat`));
}

export function allPids(): number[] {
  return namesIn('/proc').map(Number).filter(Boolean);
}

/** Ids are reused, so a process is known by its id, its start and its boot together. */
export interface ProcessMark {
  pid: number;
  startTicks: number;
  bootId: string;
}

export function markOf(pid: number): ProcessMark {
  return { pid, startTicks: statOf(pid)?.startTicks ?? 0, bootId: BOOT_ID };
}

/** Whether the process is there. A negative id names a process group. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

export function isRunning({ pid, startTicks, bootId }: ProcessMark): boolean {
  if (!HAS_PROC) return sendSignal(pid, 0);
  const stat = statOf(pid);
  return bootId === BOOT_ID && stat?.startTicks === startTicks && !stat.isDead;
}
