// What makes a job a measurement: samples from its output and from the board, and the interval that ends it.
import { formatDuration } from '../../shared/duration.ts';
import type { Measurement__Output } from '../../shared/generated/moss/board/v1/Measurement.ts';
import type { Parser__Output } from '../../shared/generated/moss/board/v1/Parser.ts';
import { isMeasurement, Mark } from '../../shared/parsers/format.ts';
import { createParser, type Parser } from '../../shared/parsers/parser.ts';
import { openSensors, SAMPLE_PERIOD_MS, type Sensors } from '../sensors/sensors.ts';
import { repeatAffordably } from '../sensors/pace.ts';
import { Alarm } from './alarm.ts';
import type { Outcome } from './end.ts';
import type { Family } from './family.ts';
import { LineSplitter } from './lines.ts';
import type { Recorder, Source } from './recorder.ts';
import { Stamper } from './stamper.ts';
import { meterAgent, watchUsage, type Cost } from './usage.ts';

export const COMPLETED: Outcome = { kind: 'COMPLETED', reason: 'The measured interval ran to its end.' };

const READINGS_PER_METERING = 10;

interface Log {
  source: Source;
  parse: Parser;
  stdout: LineSplitter;
  stderr: LineSplitter;
}

function openLog(source: Source, spec: Parser__Output | null | undefined): Log {
  const parse = createParser({ ...spec, frame: spec?.frame || undefined });
  return { source, parse, stdout: new LineSplitter(), stderr: new LineSplitter() };
}

export class Measurement {
  /** From `prepare` on. Whoever stops the commands closes it after them. */
  stamper: Stamper | undefined;
  readonly #plan: Measurement__Output;
  readonly #recorder: Recorder;
  readonly #conclude: (outcome: Outcome) => void;
  readonly #logs: Record<'WORKLOAD' | 'PROBE', Log>;
  readonly #awaited: Set<Source>;
  readonly #alarm: Alarm;
  readonly #sensors: Sensors[] = [];
  #stopSampling: (() => void) | undefined;
  #meter: (() => Cost) | undefined;
  #endMs = Infinity;

  constructor(plan: Measurement__Output, recorder: Recorder, conclude: (outcome: Outcome) => void) {
    this.#plan = plan;
    this.#recorder = recorder;
    this.#conclude = conclude;
    this.#logs = { WORKLOAD: openLog('WORKLOAD', plan.parser), PROBE: openLog('PROBE', plan.probe?.parser) };
    this.#awaited = new Set(plan.awaits.filter((source) => source !== 'BOARD'));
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
    this.#sensors.push(openSensors());
  }

  /** The workload has just started. */
  begin(family: Family, timeMs: number): void {
    const meter = (this.#meter = meterAgent());
    let count = 0;
    this.#sensors.push(watchUsage(family));
    this.#stopSampling = repeatAffordably(
      SAMPLE_PERIOD_MS,
      () => {
        this.#readSensors();
        if (++count % READINGS_PER_METERING === 0) meter();
      },
      // The lines go first: to a host, a reading that overtook them would look like a silence.
      () => this.stamper?.catchUp(),
    );
    const { startupMs } = this.#plan;
    if (this.#awaited.size === 0) this.#openInterval(timeMs);
    else if (startupMs > 0) this.#alarm.set(timeMs + startupMs, () => this.#giveUp());
    this.#readSensors();
  }

  read(source: 'WORKLOAD' | 'PROBE', isStderr: boolean, data: Buffer, timeMs: number): void {
    const log = this.#logs[source];
    this.#parse(log, (isStderr ? log.stderr : log.stdout).push(data), timeMs);
  }

  awaits(source: Source): boolean {
    return this.#awaited.has(source);
  }

  /** A workload may exit between the interval's end and the alarm. It has done all that was asked. */
  isComplete(): boolean {
    this.stamper?.catchUp();
    return this.#recorder.now() >= this.#endMs;
  }

  /** The job has its outcome. Output is still parsed: some programs print their summary as they stop. */
  halt(): Cost | undefined {
    this.#stopSampling?.();
    this.#alarm.clear();
    for (const sensors of this.#sensors.splice(0)) sensors.close();
    return this.#meter?.();
  }

  /** For a workload that ended by itself. One that was stopped may have left half a number. */
  readLastLines(timeMs: number): void {
    const log = this.#logs.WORKLOAD;
    this.#parse(log, [...log.stdout.end(), ...log.stderr.end()], timeMs);
  }

  #parse({ source, parse }: Log, lines: string[], timeMs: number): void {
    for (const line of lines) {
      for (const reading of parse(line)) {
        this.#recorder.sample(source, reading, timeMs);
        const wasAwaited = isMeasurement(reading.metric) && this.#awaited.delete(source);
        if (wasAwaited && this.#awaited.size === 0) this.#openInterval(timeMs);
      }
    }
  }

  #readSensors(): void {
    const timeMs = this.#recorder.now();
    for (const sensors of this.#sensors) {
      for (const [metric, value] of Object.entries(sensors.read())) {
        this.#recorder.sample('BOARD', { metric, series: '', value }, timeMs);
      }
    }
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
    const silent = [...this.#awaited].join(' and the ').toLowerCase();
    const reason = `The ${silent} gave no sample within ${formatDuration(this.#plan.startupMs)}.`;
    this.#conclude({ kind: 'NO_SAMPLES', reason });
  }
}
