// A job's records, gathered as they arrive. The job's clock includes the build; this one starts with the workload.
import type { Check } from '../../../shared/check/check.ts';
import type { Origin } from '../../device/jobs/events.ts';
import { rulesOf } from '../definition/check.ts';
import type { JobEnd, JobEvent } from '../../device/jobs/jobs.ts';
import { formatOffset } from '../definition/criterion-text.ts';
import type { OutputLog } from '../evidence/output-log.ts';
import type { Measurement } from '../evidence/evidence.ts';
import { buildFailureOf, endingOf } from './job.ts';
import { Timeline } from '../judge/series/series.ts';

const LAST_LINES = 40;
const STEPS = ['before', 'ready', 'after'] as const;

export type Recorded = Omit<
  Measurement,
  'version' | 'device' | 'job' | 'check' | 'definedBy' | 'digest' | 'board'
>;

export class Recording {
  readonly timeline = new Timeline();
  readonly captured: Extract<JobEvent, { type: 'captured' }>[] = [];
  readonly notes: string[] = [];
  readonly log: OutputLog;
  /** Where the measured interval starts, once the board has said. */
  startMs: number | undefined;
  profiled: Extract<JobEvent, { type: 'profiled' }> | undefined;
  #started: { timeMs: number; governor: string } | undefined;

  constructor(log: OutputLog) {
    this.log = log;
  }

  get hasStarted(): boolean {
    return this.#started !== undefined;
  }

  add(events: readonly JobEvent[]): void {
    for (const event of events) this.#take(event);
    this.log.flush();
  }

  finish(check: Check, end: JobEnd): Recorded {
    this.log.close();
    const ending = endingOf(end, this.#timeOf(end.timeMs));
    // What a workload prints while it is being stopped would hide what it printed before.
    const untilMs = ending.kind === 'exited' ? Infinity : ending.atMs;
    const lastOf = (origin: Origin, name?: string): string[] =>
      this.log
        .linesOf(origin, name)
        .filter(({ timeMs }) => origin === 'build' || origin === 'after' || timeMs <= untilMs)
        .slice(-LAST_LINES)
        .map(({ text }) => text);
    const { parts } = rulesOf(check);
    if (end.stoppedBy) this.notes.push(end.reason);
    if (end.killed.length > 0) this.notes.push(`SIGINT did not end ${end.killed.join(', ')}; SIGKILL did.`);
    return {
      governor: this.#started?.governor ?? '',
      cost: end.cost,
      startMs: this.startMs,
      ending,
      buildFailure: buildFailureOf(check, end),
      notes: this.notes,
      lastLines: {
        workload: lastOf('workload'),
        probe: lastOf('probe'),
        build: lastOf('build'),
        ...Object.fromEntries(STEPS.filter((step) => check[step]).map((step) => [step, lastOf(step)])),
        ...(parts && {
          parts: Object.fromEntries(parts.map(({ source, name }) => [name, lastOf(source, name)])),
        }),
      },
      logTail: this.log.tail,
    };
  }

  /** To the microsecond: digits past that are noise, and would double the size of the stored samples. */
  #timeOf(jobMs: number): number {
    return Math.round((jobMs - (this.#started?.timeMs ?? 0)) * 1000) / 1000;
  }

  #take(event: JobEvent): void {
    const timeMs = this.#timeOf(event.timeMs);
    this.log.add({ ...event, timeMs });
    switch (event.type) {
      case 'started':
        this.#started = event;
        break;
      case 'samples':
        if (!this.hasStarted) break;
        for (const sample of event.samples) {
          this.timeline.add({ ...sample, timeMs: this.#timeOf(sample.timeMs) });
        }
        break;
      case 'interval':
        this.startMs = this.#timeOf(event.startMs);
        break;
      case 'probe_exited':
        this.notes.push(
          `The probe${event.name && ` ${event.name}`} exited with status ${event.exitCode} after ${formatOffset(timeMs)}.`,
        );
        break;
      case 'captured':
        this.captured.push(event);
        break;
      case 'profiled':
        this.profiled = event;
        break;
      case 'note':
        this.notes.push(event.text);
        break;
      default:
    }
  }
}
