// What a supervisor says of itself, in a file that outlasts it.
import { basename } from 'node:path';
import { writeWhole } from '../../shared/write.ts';
import { isRunning, readText, type ProcessMark } from '../proc.ts';
import { appHomes, servicePath } from './place.ts';

export interface Report {
  supervisor: ProcessMark;
  /** `systemd`, `systemd-user` or `moss`. */
  by: string;
  tree: string;
  state: 'RUNNING' | 'RESTARTING' | 'STOPPED' | 'FAILED';
  sinceUptimeMs: number;
  detail: string;
  /** systemd told the supervisor to exit, as after `systemctl stop`. No agent starts it again unasked. */
  isDismissed?: boolean;
  /** By tree, so that a release keeps its count through another's trial. */
  restarts: Record<string, number>;
}

/** Nothing if there is none, or a power cut has emptied it. */
export function readReport(home: string): Report | undefined {
  try {
    return JSON.parse(readText(servicePath(home, 'status.json')));
  } catch {
    return undefined;
  }
}

export function writeReport(home: string, report: Report): void {
  try {
    writeWhole(servicePath(home, 'status.json'), JSON.stringify({ version: 1, ...report }));
  } catch {
    // A full disk is no reason to let the service down.
  }
}

/** The release that a live supervisor is running, or is about to start again. */
export function runningRelease(home: string): number | undefined {
  const report = readReport(home);
  const isUp = report && isRunning(report.supervisor) && ['RUNNING', 'RESTARTING'].includes(report.state);
  return isUp ? Number.parseInt(report.tree) : undefined;
}

/** For a measurement, which a service may rob of its camera or its cores. */
export function notesOnServices(agentFolder: string, own: string | undefined): string[] {
  const isOwn = (name: string): boolean => name === own || name.replace(/-[\da-f]{8}$/, '') === own;
  return appHomes(agentFolder).flatMap((home) => {
    const release = isOwn(basename(home)) ? undefined : runningRelease(home);
    if (release === undefined) return [];
    const name = basename(home);
    return `The service ${name} (release ${release}) is running on this board, and may hold a camera or slow this check. To stop it: moss device stop ID ${name}`;
  });
}
