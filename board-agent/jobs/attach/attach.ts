// A workload that was running already: it is watched and read, and never stopped.
import { watch } from 'node:fs';
import { messageOf } from '../../../shared/error.ts';
import { Mark } from '../../../shared/parsers/format.ts';
import { isRunning, BOOT_ID, type ProcessStat, TICK_MS, uptimeMs } from '../../proc.ts';
import { callSupervisor } from '../../services/control.ts';
import type { Peer } from '../../services/peer.ts';
import type { Child, ExitStatus } from '../child.ts';
import type { Outcome } from '../end.ts';
import type { Process } from '../processes.ts';
import type { Recorder } from '../recorder.ts';
import { baseEnvironment, cwdOf, pathFrom, type Spec } from '../shell.ts';
import type { JobStore } from '../store.ts';
import { type Followed, followFile, followSpool, type OnData } from './follow.ts';
import { findTarget, type Target, type Wanted } from './target.ts';

const LOOK_MS = 25;
/** A look that comes this much later than it was due is recorded as a pause. */
const LATE_MS = 15;
/** A younger process may be a helper that is meant to end. */
const SETTLED_MS = 1000;

interface AttachHost {
  store: JobStore;
  recorder: Recorder;
  /** Starts a command of the job's own, whose output counts as the workload's. */
  start: (command: string) => Promise<Child>;
  /** Call before any output. */
  announce: (pid: number, timeMs: number) => void;
  onData: OnData;
  /** Reads a shipped service's own pipes, and announces it. */
  borrow: (supervisor: Peer) => Promise<Process[]>;
  conclude: (outcome: Outcome) => void;
  concluded: Promise<undefined>;
}

/** A script that starts its program again outlives it, so the largest process must last too. */
function mustLast({ main, family }: Target): ProcessStat[] {
  const settled = family
    .members('thorough')
    .filter(({ startTicks }) => uptimeMs() - startTicks * TICK_MS > SETTLED_MS);
  return [main, ...settled.toSorted((a, b) => b.rssPages - a.rssPages).slice(0, 1)];
}

function openOutput(spec: Spec, log: string, { name, output }: Target): Followed | undefined {
  if (log) return followFile(pathFrom(cwdOf(spec), log));
  if ('spool' in output) return followSpool(output.spool);
  const { awaits = [], forbid = [] } = spec.measurement ?? {};
  if ('lack' in output && (awaits.includes('WORKLOAD') || forbid.length > 0))
    throw new Error(
      `The check needs the output of the process ${name}. ${output.lack} Name a log: under attach:.`,
    );
  return undefined;
}

/** Resolves if the process ends before the job does. */
function keepWatch(target: Target, followed: Followed | undefined, host: AttachHost): Promise<ExitStatus> {
  const { recorder, concluded, conclude, onData } = host;
  const lasting = mustLast(target);
  let lookedMs = recorder.now();
  function read(): void {
    const nowMs = recorder.now();
    if (followed && nowMs - lookedMs > LOOK_MS + LATE_MS)
      recorder.sample('BOARD', { metric: Mark.paused, series: '', value: nowMs - lookedMs }, nowMs);
    lookedMs = nowMs;
    try {
      followed?.read(onData);
    } catch (error) {
      conclude({ kind: 'START_FAILED', reason: messageOf(error) });
    }
  }
  // The events give a line its exact time. The timer finds the process's end, and lines that raise no event.
  const watcher = followed && watch(followed.folder, read).on('error', () => {});
  return new Promise((resolve) => {
    const timer = setInterval(() => {
      read();
      const gone = lasting.find((stat) => !isRunning({ ...stat, bootId: BOOT_ID }));
      if (!gone) return;
      const failedLine = `${gone.name} (pid ${gone.pid}) is gone; a restart counts as an end.`;
      resolve({ exitCode: -1, signal: '', process: target.name, failedLine });
    }, LOOK_MS);
    void concluded.then(() => {
      clearInterval(timer);
      watcher?.close();
      followed?.close();
    });
  });
}

async function attachToService(home: string, target: Target, host: AttachHost): Promise<Process[]> {
  const supervisor = await callSupervisor(home);
  if (!supervisor) throw new Error(`The process ${target.name} has no supervisor that answers.`);
  const processes = await host.borrow(supervisor);
  host.recorder.event({
    note: `Measuring the process ${target.name} as it runs already, whatever its build.`,
  });
  // Its `before` command may have been all that ran a moment ago.
  const [main = target.main] =
    processes[0]?.family.members('thorough').toSorted((a, b) => a.startTicks - b.startTicks) ?? [];
  const gone = keepWatch({ ...target, main }, undefined, host);
  return processes.map((one) => ({ ...one, exited: Promise.race([one.exited, gone]) }));
}

/** Throws a sentence for the user if there is nothing to attach to. */
export async function attach(spec: Spec, wanted: Wanted, host: AttachHost): Promise<Process[]> {
  const target = await findTarget(wanted, host.store, baseEnvironment(spec));
  const { name, main, family, output } = target;
  if ('service' in output && !wanted.log) return attachToService(output.service, target, host);
  const followed = openOutput(spec, wanted.log, target);
  const startMs = host.recorder.now();
  host.announce(main.pid, startMs);
  const stamps =
    followed || 'command' in output
      ? ' Its lines are timed as they reach its log, which may be later than they were printed.'
      : '';
  host.recorder.event({
    note: `Measuring the process ${name} as it runs already, whatever its build.${stamps}`,
  });
  const exited = keepWatch(target, followed, host);
  if (!followed && 'command' in output) {
    const reader = await host.start(output.command);
    const reason = `The log of the process ${name} could not be followed to the end.`;
    void Promise.race([host.concluded, reader.exited]).then(
      (status) => status && host.conclude({ kind: 'START_FAILED', reason }),
    );
  }
  return [{ name: '', family, startMs, exited }];
}
