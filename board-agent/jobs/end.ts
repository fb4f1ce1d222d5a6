// The ways in which a job ends, each with its sentence for the user.
import { statfsSync } from 'node:fs';
import { formatDuration } from '../../shared/duration.ts';
import { hasCode, messageOf } from '../../shared/error.ts';
import type { JobEnd__Output } from '../../shared/generated/moss/board/v1/JobEnd.ts';
import type { Person__Output } from '../../shared/generated/moss/board/v1/Person.ts';
import type { ExitStatus } from './child.ts';

export type Person = Person__Output;
export type End = JobEnd__Output;
export type Outcome = Pick<End, 'kind' | 'reason'> & Partial<End>;

export const REBOOTED: Outcome = { kind: 'REBOOTED', reason: 'The board rebooted while the job ran.' };
export const AGENT_DIED: Outcome = { kind: 'AGENT_DIED', reason: 'The agent died while the job ran.' };
export const AGENT_TOLD_TO_EXIT: Outcome = {
  kind: 'AGENT_DIED',
  reason: 'The agent was told to exit while the job ran, as happens at a reboot or a logout.',
};
export const AGENT_FROZE: Outcome = {
  kind: 'AGENT_DIED',
  reason: "The agent was frozen when the job's time was up, so the job was stopped without it.",
};
export const DAMAGED: Outcome = {
  kind: 'DAMAGED',
  reason: "Some of the job's records are missing from the board's disk, as happens after a power cut.",
};
export const OUTPUT_LOST: Outcome = {
  kind: 'DAMAGED',
  reason:
    'The last of the output may be missing: `script`, which passes it on, was killed or stood still. Run the check again.',
};

export function endOf(outcome: Outcome): End {
  return {
    timeMs: 0,
    signal: '',
    failedLine: '',
    process: '',
    lastSequence: 0,
    killed: [],
    survivors: [],
    cost: null,
    ...outcome,
  };
}

export function stopped(by: Person | null | undefined, startedBy: Person | null | undefined): Outcome {
  if (!by || by.key === startedBy?.key) return { kind: 'STOPPED', reason: 'The job was stopped on request.' };
  return { kind: 'STOPPED', reason: `The job was stopped by ${by.name}.`, stoppedBy: by.name };
}

export function describeExit({ exitCode, signal }: ExitStatus): string {
  return signal ? `was killed by ${signal}` : `exited with status ${exitCode}`;
}

export function exited(status: ExitStatus): Outcome {
  const who = status.process ? `The process ${status.process}` : 'The command';
  return { kind: 'EXITED', reason: `${who} ${describeExit(status)}.`, ...status };
}

export function buildFailed(status: ExitStatus): Outcome {
  return { kind: 'BUILD_FAILED', reason: `The build ${describeExit(status)}.`, ...status };
}

export function timedOut(what: 'command' | 'build', limitMs: number): Outcome {
  const reason = `The ${what} was still running after ${formatDuration(limitMs)}.`;
  return { kind: what === 'build' ? 'BUILD_TIMED_OUT' : 'TIMED_OUT', reason };
}

export function notRecorded(error: unknown): Outcome {
  const cause = hasCode(error, 'ENOSPC', 'EDQUOT') ? "the board's disk is full" : messageOf(error);
  return { kind: 'DISK_FULL', reason: `The job could not be recorded: ${cause}.` };
}

export function sharedFileChanged(path: string): Outcome {
  const reason = `${path} changed during the run, while another check's folder shared it. Run the check again: it then gets a copy of its own.`;
  return { kind: 'DAMAGED', reason };
}

export function diskFilled(status: ExitStatus): Outcome {
  return { kind: 'DISK_FULL', reason: `The job ${describeExit(status)}, and the board's disk is full.` };
}

export function isDiskFull(folder: string): boolean {
  try {
    const { ffree, bsize, bavail, bfree } = statfsSync(folder);
    // A read-only image has no free block either, but it also has no free inode.
    return ffree > 0 && bsize * (process.getuid?.() ? bavail : bfree) < 2 ** 16;
  } catch {
    return false;
  }
}
