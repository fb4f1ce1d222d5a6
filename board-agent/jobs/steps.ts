// The steps around a measured workload: `before`, `ready`, the probes, `after` and `results`.
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { formatDuration } from '../../shared/duration.ts';
import { messageOf } from '../../shared/error.ts';
import type { Measurement__Output } from '../../shared/generated/moss/board/v1/Measurement.ts';
import { hashFile } from '../../shared/hashing.ts';
import { Mark, packRemark } from '../../shared/parsers/format.ts';
import { Alarm } from './alarm.ts';
import type { Child, ExitStatus } from './child.ts';
import type { Control, Listener } from './control.ts';
import { describeExit, type Outcome } from './end.ts';
import { DEFAULT_GRACE_MS } from './family.ts';
import type { Measurement } from './measurement.ts';
import { CANNOT_RUN, runProbe } from './probe.ts';
import type { Recorder, Speaker } from './recorder.ts';
import { ResultFile } from './result-file.ts';
import { cwdOf, type Spec } from './shell.ts';

const READY_RETRY_MS = 250;

type Step = 'BEFORE' | 'READY' | 'AFTER';

interface StepHost {
  recorder: Recorder;
  measurement: Measurement;
  start: (speaker: Speaker, command: string, listener?: Listener) => Promise<Child>;
  /** Stops what is left of a command, and takes the last of its output. */
  dismiss: (child: Child, graceMs: number) => Promise<void>;
  findOtherApps: () => Promise<string[]>;
  conclude: (outcome: Outcome) => void;
  concluded: Promise<undefined>;
  /** The job was stopped, or has failed. */
  interruption: AbortSignal;
}

const howItEnded = (status: ExitStatus): string =>
  `${describeExit(status)}. ${status.failedLine ?? ''}`.trim();

export class Steps {
  /** From `before` on, where another app could feed the probes. */
  control: Control | undefined;
  readonly #spec: Spec;
  readonly #plan: Measurement__Output;
  readonly #host: StepHost;
  #results: ResultFile | undefined;

  constructor(spec: Spec, plan: Measurement__Output, host: StepHost) {
    this.#spec = spec;
    this.#plan = plan;
    this.#host = host;
  }

  async before(): Promise<void> {
    const { before, results } = this.#plan;
    const problem = before && (await this.#runTask('BEFORE', before, this.#host.concluded));
    if (problem) this.#host.conclude({ kind: 'START_FAILED', reason: problem });
    const changed = await this.changedProbe();
    if (changed) this.#host.conclude(changed);
    await this.#tryProbes();
    // Only now, since what those write is no result either.
    if (results) this.#results = new ResultFile(results, cwdOf(this.#spec), Boolean(this.#plan.attach));
  }

  close(): void {
    try {
      this.#results?.close();
    } catch (error) {
      this.#host.recorder.event({ note: `The earlier result file was not put back: ${messageOf(error)}` });
    }
  }

  /** The workload has started at `timeMs`. This resolves when it is ready, or the job is concluded. */
  async startClock(timeMs: number): Promise<void> {
    const { measurement, recorder, concluded, conclude } = this.#host;
    const { ready, startupMs } = this.#plan;
    if (!ready) return measurement.startClock(timeMs);
    const giveUp = (problem: string): void => conclude({ kind: 'START_FAILED', reason: problem });
    let lastTry = 'It had not ended yet.';
    const deadline = new Alarm(() => recorder.now());
    const late = `The ready command did not pass within ${formatDuration(startupMs)} (startup:).`;
    if (startupMs > 0) deadline.set(timeMs + startupMs, () => giveUp(`${late} ${lastTry}`));
    try {
      do {
        const status = await this.#run('READY', ready, concluded, 0);
        if (!status) return;
        if (status.exitCode === 0) {
          this.#mark('ready');
          return measurement.startClock(recorder.now());
        }
        if (CANNOT_RUN.has(status.exitCode))
          return giveUp(`The ready command cannot be run: it ${howItEnded(status)}`);
        lastTry = `Its last try ${howItEnded(status)}`;
      } while (await Promise.race([concluded, setTimeout(READY_RETRY_MS, true)]));
    } finally {
      deadline.clear();
    }
  }

  async runProbes(): Promise<void> {
    const { start, dismiss, measurement, recorder, concluded, conclude } = this.#host;
    this.control?.begin();
    const run = ({ name, command }: { name: string; command: string }): Promise<void> =>
      runProbe({
        name,
        start: () => start({ origin: 'PROBE', name }, command),
        dismiss: (probe) => dismiss(probe, 0),
        isAwaited: () => measurement.awaits({ origin: 'PROBE', name }),
        concluded,
        recorder,
        // Caught here, so that no other probe is still starting when the job stops its commands.
      }).catch((error: unknown) => conclude({ kind: 'START_FAILED', reason: messageOf(error) }));
    await Promise.all(this.#plan.probes.map(run));
  }

  /** A step that is cut short leaves no mark, and without its mark nothing passes. */
  async after(): Promise<void> {
    const { interruption, recorder, measurement } = this.#host;
    if (interruption.aborted) return;
    if (this.#plan.after) {
      const interrupted = once(interruption, 'abort').then(() => undefined);
      const problem =
        (await this.#brokenSeal('the after command could use it')) ??
        (await this.#runTask('AFTER', this.#plan.after, interrupted).catch(messageOf));
      if (interruption.aborted) return;
      measurement.readLastLines({ origin: 'AFTER', name: '' }, recorder.now());
      this.#mark('after', problem);
      if (problem) return;
    }
    if (!this.#results) return;
    const { readings, problem } = this.#results.read();
    const timeMs = recorder.now();
    for (const reading of readings) recorder.sample('RESULTS', reading, timeMs);
    this.#mark('results', problem);
  }

  /** To be asked before the workload starts, and when it has ended. */
  async changedProbe(): Promise<Outcome | undefined> {
    const reason = this.#plan.probes.length > 0 && (await this.#brokenSeal('the probe had ended'));
    return reason ? { kind: 'START_FAILED', reason } : undefined;
  }

  async #tryProbes(): Promise<void> {
    const { start, dismiss, findOtherApps, recorder, conclude, interruption } = this.#host;
    if (interruption.aborted || this.#plan.probes.every(({ judged }) => judged.length === 0)) return;
    const apps = await findOtherApps();
    if (apps.length === 0) return;
    const { Control } = await import('./control.ts');
    this.control = new Control(this.#plan, apps, {
      now: () => recorder.now(),
      start: ({ name, command }, listener) => start({ origin: 'PROBE', name }, command, listener),
      dismiss: (child) => dismiss(child, this.#spec.graceMs || DEFAULT_GRACE_MS),
      interruption,
    });
    const overheard = await this.control.before();
    if (overheard) conclude(overheard);
  }

  /** The build and the workload share a folder with the scorer and the probes. */
  async #brokenSeal(deadline: string): Promise<string | undefined> {
    for (const [name, sha256] of Object.entries(this.#plan.sealed)) {
      const found = await hashFile(join(cwdOf(this.#spec), name)).catch(() => undefined);
      if (found?.sha256 !== sha256)
        return `${name} is sealed, but was changed on the board before ${deadline}.`;
    }
    return undefined;
  }

  /** Gives what went wrong, if anything did. */
  async #runTask(step: Step, command: string, cutShort: Promise<undefined>): Promise<string | undefined> {
    const { buildTimeoutMs, graceMs } = this.#spec;
    const deadline = new Alarm(() => this.#host.recorder.now());
    const overdue = new Promise<undefined>((resolve) => {
      if (buildTimeoutMs > 0)
        deadline.set(this.#host.recorder.now() + buildTimeoutMs, () => resolve(undefined));
    });
    const until = Promise.race([cutShort, overdue]);
    const status = await this.#run(step, command, until, graceMs || DEFAULT_GRACE_MS).finally(() =>
      deadline.clear(),
    );
    const who = `The ${step.toLowerCase()} command`;
    if (!status) return `${who} had not ended after ${formatDuration(buildTimeoutMs)} (buildTimeout:).`;
    return status.exitCode === 0 ? undefined : `${who} ${howItEnded(status)}`;
  }

  async #run(
    step: Step,
    command: string,
    until: Promise<undefined>,
    graceMs: number,
  ): Promise<ExitStatus | undefined> {
    const child = await this.#host.start({ origin: step, name: '' }, command);
    const status = await Promise.race([until, child.exited]);
    await this.#host.dismiss(child, graceMs);
    return status;
  }

  #mark(step: string, problem = ''): void {
    const { recorder } = this.#host;
    const series = packRemark({ metric: step, series: '', text: problem });
    recorder.sample('BOARD', { metric: Mark.step, series, value: 1 }, recorder.now());
  }
}
