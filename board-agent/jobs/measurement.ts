// What makes a job a measurement: samples from its output and from the board, and the interval that ends it.
import { formatDuration } from '../../shared/duration.ts';
import type { Measurement__Output } from '../../shared/generated/moss/board/v1/Measurement.ts';
import { isMeasurement, Mark } from '../../shared/parsers/format.ts';
import type { Reading } from '../../shared/parsers/parser.ts';
import { openSensors, SAMPLE_PERIOD_MS, type Sensors } from '../sensors/sensors.ts';
import { costed, repeat } from '../sensors/pace.ts';
import { Alarm } from './alarm.ts';
import type { Outcome } from './end.ts';
import type { Family } from './family.ts';
import { Log } from './log.ts';
import type { Recorder, Speaker } from './recorder.ts';
import { Stamper } from './stamper.ts';
import { meterAgent, watchUsage, type Cost } from './usage.ts';
import { watchThreads } from './threads.ts';

export const COMPLETED: Outcome = { kind: 'COMPLETED', reason: 'The measured interval ran to its end.' };

const READINGS_PER_METERING = 10;

/** The interval waits for this too: every process has started, and `ready` has passed. */
const READY = 'ready';
const keyOf = ({ origin, name }: Speaker): string => `${origin} ${name}`;

/** A process of the workload. Its name is empty if it is the only one. */
export interface Measured {
  name: string;
  family: Pick<Family, 'members' | 'lastSeen'>;
}

export class Measurement {
  /** From `prepare` on. Whoever stops the commands closes it after them. */
  stamper: Stamper | undefined;
  readonly #plan: Measurement__Output;
  readonly #recorder: Recorder;
  readonly #conclude: (outcome: Outcome) => void;
  readonly #logs = new Map<string, Log>();
  /** Sources, and the keys of single processes and probes. */
  readonly #awaited: Set<string>;
  readonly #alarm: Alarm;
  readonly #sensors: { series: string; sensors: Sensors }[] = [];
  /** The board's readings wait for the lines before them: to a host, one that overtook them would look like a silence. */
  readonly #held: { readings: Reading[]; timeMs: number }[] = [];
  #stopSampling: (() => void) | undefined;
  #meter: (() => Cost) | undefined;
  #latestArrivalMs = 0;
  #endMs = Infinity;

  constructor(plan: Measurement__Output, recorder: Recorder, conclude: (outcome: Outcome) => void) {
    this.#plan = plan;
    this.#recorder = recorder;
    this.#conclude = conclude;
    this.#awaited = new Set([READY, ...plan.awaits.filter((source) => source !== 'BOARD')]);
    const parts = [
      ['WORKLOAD', plan.processes.length > 0 ? plan.processes : [{ name: '', parser: plan.parser }]],
      ['PROBE', plan.probes],
      ['AFTER', plan.after ? [{ name: '', parser: { units: plan.parser?.units } }] : []],
    ] as const;
    for (const [origin, each] of parts) {
      for (const { name, parser } of each) {
        this.#logs.set(keyOf({ origin, name }), new Log(origin, name, parser, plan.forbid));
        if (plan.awaitedParts.includes(name)) this.#awaited.add(keyOf({ origin, name }));
      }
    }
    this.#alarm = new Alarm(() => recorder.now());
  }

  /** Before the workload starts, so that this work takes nothing from it. */
  prepare(onFailure: (error: unknown) => void): void {
    this.stamper = new Stamper({
      now: () => this.#recorder.now(),
      onPause: (timeMs, value, hasBlocked) => {
        const metric = hasBlocked ? Mark.blocked : Mark.paused;
        this.#recorder.sample('BOARD', { metric, series: '', value }, timeMs);
      },
      onFailure,
    });
    // Parsing half a second's lines at once costs far less than a few at every reading of the sensors.
    this.#recorder.beforeFlush = () => this.#catchUp();
    this.#sensors.push({ series: '', sensors: openSensors() });
  }

  /** The workload has just started. */
  begin(processes: Measured[]): void {
    const meter = (this.#meter = meterAgent());
    let count = 0;
    const all: Pick<Family, 'members'> = {
      members: (look) => processes.flatMap(({ family }) => family.members(look)),
    };
    for (const { name, family } of [{ name: '', family: all }, ...processes.filter((one) => one.name !== '')])
      this.#sensors.push({ series: name, sensors: watchUsage(family) });
    const threads = watchThreads(
      () =>
        new Map(processes.flatMap(({ name, family }) => family.lastSeen.map((pid) => [pid, name] as const))),
    );
    const sample = costed(() => {
      this.#readSensors();
      if (++count % READINGS_PER_METERING === 0) meter();
    });
    const stop = repeat(SAMPLE_PERIOD_MS, () => {
      const periodMs = sample(SAMPLE_PERIOD_MS);
      const timeMs = this.#recorder.now();
      this.#held.push({ readings: threads.read(timeMs), timeMs });
      // The interval waits for a first sample. An attached log is stamped by this thread, which must not be held up.
      if (this.#awaited.size > 0 || this.#plan.attach) this.#catchUp();
      return periodMs;
    });
    this.#stopSampling = () => {
      stop();
      threads.close();
    };
    threads.read(this.#recorder.now());
    this.#readSensors();
  }

  /** The workload is ready, so from now on its first samples are due. */
  startClock(timeMs: number): void {
    const { startupMs } = this.#plan;
    if (startupMs > 0) this.#alarm.set(timeMs + startupMs, () => this.#giveUp());
    this.#arrive(READY, timeMs);
  }

  read(speaker: Speaker, isStderr: boolean, data: Buffer, timeMs: number): void {
    const log = this.#logs.get(keyOf(speaker)) ?? this.#openAttached(speaker);
    if (log) this.#take(log, log.read(data, isStderr, timeMs), timeMs);
  }

  awaits(speaker: Speaker): boolean {
    return this.#awaited.has(speaker.name === '' ? speaker.origin : keyOf(speaker));
  }

  /** A workload may exit between the interval's end and the alarm. It has done all that was asked. */
  isComplete(): boolean {
    this.stamper?.catchUp();
    return this.#recorder.now() >= this.#endMs;
  }

  /** The job has its outcome. Output is still parsed: some programs print their summary as they stop. */
  halt(): Cost | undefined {
    this.#catchUp();
    for (const log of this.#logs.values())
      for (const { readings, timeMs } of log.forbiddenInHungLines(this.#recorder.now()))
        this.#take(log, readings, timeMs);
    this.#stopSampling?.();
    this.#alarm.clear();
    for (const { sensors } of this.#sensors.splice(0)) sensors.close();
    return this.#meter?.();
  }

  /** For a command that ended by itself. One that was stopped may have left half a number. */
  readLastLines(speaker: Speaker, timeMs: number): void {
    const log = this.#logs.get(keyOf(speaker));
    if (log) this.#take(log, log.end(), timeMs);
  }

  /** The processes of a shipped service have names that a check which attaches to it does not list. */
  #openAttached({ origin, name }: Speaker): Log | undefined {
    if (origin !== 'WORKLOAD' || !this.#plan.attach) return undefined;
    const log = new Log(origin, name, this.#plan.parser, this.#plan.forbid);
    this.#logs.set(keyOf(log), log);
    return log;
  }

  #take(log: Log, readings: Reading[], timeMs: number): void {
    for (const reading of readings) {
      this.#recorder.sample(log.origin, reading, timeMs);
      if (this.#awaited.size === 0 || !isMeasurement(reading.metric)) continue;
      this.#arrive(log.origin, timeMs);
      this.#arrive(keyOf(log), timeMs);
    }
  }

  #arrive(awaited: string, timeMs: number): void {
    if (!this.#awaited.delete(awaited)) return;
    this.#latestArrivalMs = Math.max(this.#latestArrivalMs, timeMs);
    if (this.#awaited.size === 0) this.#openInterval(this.#latestArrivalMs);
  }

  #readSensors(): void {
    const timeMs = this.#recorder.now();
    const readings: Reading[] = [];
    for (const { series, sensors } of this.#sensors) {
      const values = sensors.read();
      for (const metric in values) readings.push({ metric, series, value: values[metric] ?? NaN });
    }
    this.#held.push({ readings, timeMs });
  }

  #catchUp(): void {
    this.stamper?.catchUp();
    for (const { readings, timeMs } of this.#held.splice(0))
      for (const reading of readings) this.#recorder.sample('BOARD', reading, timeMs);
  }

  #openInterval(timeMs: number): void {
    const { warmupMs, durationMs } = this.#plan;
    const startMs = timeMs + warmupMs;
    const endMs = durationMs > 0 ? startMs + durationMs : undefined;
    this.#recorder.event({ interval: { startMs, endMs } });
    this.#alarm.clear();
    const isHalted = this.#sensors.length === 0;
    if (endMs === undefined || isHalted) return;
    this.#endMs = endMs;
    this.#recorder.mustLast(endMs - timeMs);
    this.#alarm.set(endMs, () => this.#conclude(COMPLETED));
  }

  #giveUp(): void {
    this.stamper?.catchUp();
    if (this.#awaited.size === 0) return;
    const silent = [...this.#awaited]
      .join(' and the ')
      .replaceAll(/\b(WORKLOAD|PROBE)\b/g, (word) => word.toLowerCase());
    const reason = `The ${silent} gave no sample within ${formatDuration(this.#plan.startupMs)}.`;
    this.#conclude({ kind: 'NO_SAMPLES', reason });
  }
}
