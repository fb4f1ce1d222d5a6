// A probe may start before what it observes: `rostopic hz` exits at once while the ROS master is not up.
import { setTimeout } from 'node:timers/promises';
import { Mark, packRemark } from '../../shared/parsers/format.ts';
import type { Child } from './child.ts';
import { describeExit } from './end.ts';
import type { Recorder } from './recorder.ts';

const RETRY_MS = 1000;
/** What a shell gives for a program that is missing, or may not be run. Waiting mends neither. */
export const CANNOT_RUN = new Set([126, 127]);

interface ProbeHost {
  /** Empty for a probe that is the only one. */
  name: string;
  start: () => Promise<Child>;
  /** Frees what a probe held, once all of its processes have ended. */
  dismiss: (probe: Child) => Promise<unknown>;
  /** Whether the job still waits for the probe's first sample. `startup` bounds that wait. */
  isAwaited: () => boolean;
  concluded: Promise<undefined>;
  recorder: Pick<Recorder, 'event' | 'sample' | 'now'>;
}

/** Starts the probe, and again for as long as it exits before its first sample. */
export async function runProbe({
  name,
  start,
  dismiss,
  isAwaited,
  concluded,
  recorder,
}: ProbeHost): Promise<void> {
  for (let tries = 1; ; tries++) {
    const probe = await start();
    const status = await Promise.race([concluded, probe.exited]);
    if (!status) return;
    const isAllOver = probe.family.members('thorough').length === 0;
    // What is left of a probe with a failed part must not go on giving samples.
    if (isAllOver || status.failedLine) await dismiss(probe);
    const { exitCode } = status;
    // A script that ended well may have left the real probe in the background.
    const mayRecover = exitCode === 0 ? isAllOver : !CANNOT_RUN.has(exitCode);
    if (!mayRecover || !isAwaited()) {
      const series = packRemark({ metric: 'probe', series: name, text: describeExit(status) });
      if (exitCode !== 0) recorder.sample('BOARD', { metric: Mark.step, series, value: 1 }, recorder.now());
      return recorder.event({ probeExited: { exitCode, name } });
    }
    if (tries === 1) {
      const note = `The probe${name && ` ${name}`} exited with status ${exitCode} before its first sample, and was tried again.`;
      recorder.event({ note });
    }
    if (!(await Promise.race([concluded, setTimeout(RETRY_MS, true)])) || !isAwaited()) return;
  }
}
