// When a file's ctime can be believed: on which file systems, under which clock, and with whom writing.
import {
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { uptime } from 'node:os';
import { readBootId } from './boot-id.ts';
import { breathe } from './hashing.ts';

const IS_LINUX = process.platform === 'linux';

/**
 * These keep true inodes, and stamp each change by this machine's clock. FAT and exFAT have no ctime, tmpfs misses
 * writes through a mapping, and a network or FUSE file system may say anything.
 */
const STAMPING_TYPES = new Set(
  Object.values({
    ext4: 0xef53,
    xfs: 0x58465342,
    btrfs: 0x9123683e,
    f2fs: 0xf2f52010,
    zfs: 0x2fc12fc1,
    bcachefs: 0xca451a4e,
    ubifs: 0x24051905,
    overlay: 0x794c7630,
  }),
);

/** Only Linux gives types that mean the same on each machine. Elsewhere, the disk that `home` is on is believed. */
export function stampsEachChange(path: string, home: string): boolean {
  if (IS_LINUX) return [path, home].every((it) => STAMPING_TYPES.has(statfsSync(it).type >>> 0));
  // On Windows a program may set a ctime, and a write may show only once the file is closed.
  return process.platform !== 'win32' && statSync(path).dev === statSync(home).dev;
}

/** A stretch of time in which no date came twice, and the disk lost no write. A reboot or a step of the clock ends it. */
export interface Era {
  boot: string;
  /** The date of the boot, as the clock has it now. */
  startMs: number;
}

/** Linux counts its uptime in hundredths of a second, and macOS in seconds. */
const SLACK_MS = IS_LINUX ? 50 : 1500;

export function presentEra(): Era {
  const boot = readBootId();
  // A process that is held up between the two readings would see a step where there was none.
  for (let tries = 1; ; tries++) {
    const [before, upMs, after] = [Date.now(), uptime() * 1000, Date.now()];
    if (Math.abs(after - before) < 10 || tries === 5) return { boot, startMs: after - upMs };
  }
}

export function isSameEra(a: Era, b: Era): boolean {
  return a.boot === b.boot && Math.abs(a.startMs - b.startMs) <= SLACK_MS;
}

/** The ctime that a change would get now, which lags behind Date.now() by up to a tick. `probe` is made and removed. */
export function fileSystemTime(probe: string): number {
  try {
    writeFileSync(probe, '', { mode: 0o600 });
    return statSync(probe).ctimeMs;
  } finally {
    rmSync(probe, { force: true });
  }
}

function addWritten(pid: string, inodes: Set<number>): void {
  for (const fd of readdirSync(`/proc/${pid}/fd`)) {
    const link = `/proc/${pid}/fd/${fd}`;
    // Most are sockets and pipes. The link's own mode shows how a file was opened.
    if (!targetOf(link).startsWith('/')) continue;
    if (((lstatSync(link, { throwIfNoEntry: false })?.mode ?? 0) & 0o200) === 0) continue;
    const inode = /^ino:\s*(\d+)/m.exec(textOf(`/proc/${pid}/fdinfo/${fd}`))?.[1];
    // Linux gives the inode there since 5.14. Following the link could hang on a dead network share.
    inodes.add(inode ? Number(inode) : (statSync(link, { throwIfNoEntry: false })?.ino ?? 0));
  }
  for (const [, inode] of textOf(`/proc/${pid}/maps`).matchAll(/^\S+ .w.s \S+ \S+ (\d+)/gm))
    inodes.add(Number(inode));
}

/** Empty if the link is gone, or is another user's. */
export function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return '';
  }
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'latin1');
  } catch {
    return '';
  }
}

/**
 * The inodes that a process has open or mapped for writing, as far as this user may see. Their bytes can change
 * with no new ctime: a write is stamped when it begins, and a mapped page only when it is first made dirty.
 */
export async function inodesBeingWritten(): Promise<Set<number>> {
  const inodes = new Set<number>();
  for (const pid of IS_LINUX ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : []) {
    await breathe();
    try {
      addWritten(pid, inodes);
    } catch {
      // It has ended, or is another user's.
    }
  }
  return inodes;
}
