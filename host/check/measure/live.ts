// One board's measurement as it stands, for whoever watches. Nothing here decides a verdict.
import { USAGE_METRICS } from '../../../shared/parsers/metrics.ts';
import { FPS } from '../../../shared/parsers/format.ts';
import type { Gauge, Measuring, Stage } from '../../ledger/events/check.ts';
import { durationOf, type Rules } from '../definition/criteria.ts';
import { limitsOf, parseCriterion } from '../definition/criterion.ts';
import type { Recording } from './recording.ts';
import { liveFigures } from '../judge/series/live.ts';
import type { Timeline } from '../judge/series/series.ts';

const TICK_MS = 200;
const SENSOR_HOLDS_MS = 2000;
/** Shown whether or not a criterion names them. The bounds only say which series is the worst. */
const ALWAYS_SHOWN = [parseCriterion(`${FPS} >= 0`), parseCriterion('latency <= 0')];

function gaugesOf(rules: Rules, timeline: Timeline): Gauge[] {
  return liveFigures({ ...rules, criteria: [...rules.criteria, ...ALWAYS_SHOWN] }, timeline).map((figure) => {
    const limits = rules.criteria
      .filter(({ metric, series }) => figure.metric === (series ? `${metric}[${series}]` : metric))
      .filter(({ stat }) => stat !== 'count')
      .filter(({ isBaseline }) => !isBaseline)
      .map(limitsOf);
    const low = Math.max(...limits.map((limit) => limit.low));
    const high = Math.min(...limits.map((limit) => limit.high));
    return { ...figure, ...(low > -Infinity && { low }), ...(high < Infinity && { high }) };
  });
}

function sensorsOf(timeline: Timeline): Record<string, number> {
  const fresh = timeline
    .metrics('board')
    .filter((metric) => !USAGE_METRICS.has(metric))
    .flatMap((metric) => timeline.of('board', metric))
    .filter(
      ({ name, times }) => name === '' && timeline.latestMs - (times.at(-1) ?? -Infinity) < SENSOR_HOLDS_MS,
    );
  return Object.fromEntries(fresh.map(({ metric, values }) => [metric, values.at(-1) ?? NaN]));
}

export class Live {
  readonly #rules: Rules;
  readonly #announce: (event: Measuring) => void;
  readonly #timer: NodeJS.Timeout;
  readonly #state: Pick<Measuring, 'device' | 'stage' | 'detail' | 'link'>;
  #recording: Recording | undefined;
  #heardAt = performance.now();

  constructor(device: string, rules: Rules, announce: (event: Measuring) => void) {
    this.#state = { device, stage: 'connecting', detail: '', link: 'up' };
    this.#rules = rules;
    this.#announce = announce;
    this.#timer = setInterval(() => this.#tell(), TICK_MS);
    this.#tell();
  }

  /** Whose turn it is waiting for, if it is. */
  get awaited(): string | undefined {
    return this.#state.stage === 'waiting' ? this.#state.detail : undefined;
  }

  show(stage: Stage, detail = ''): void {
    const isNews = stage !== this.#state.stage;
    Object.assign(this.#state, { stage, detail });
    if (isNews) this.#tell();
  }

  /** A redial reports its stages too, and must not take the measurement back to its start. */
  dialling(detail: string): void {
    if (this.#state.stage === 'connecting') this.#state.detail = detail;
  }

  setLink(link: Measuring['link']): void {
    this.#state.link = link;
    this.#tell();
  }

  /** Call after each batch of records. */
  follow(recording: Recording, isStopping: boolean): void {
    this.#recording = recording;
    this.#heardAt = performance.now();
    const { hasStarted, startMs, timeline, log } = recording;
    if (isStopping) this.show('stopping');
    else if (!hasStarted) this.show('building', log.linesOf('build').at(-1)?.text);
    else if (startMs === undefined) this.show('starting', log.linesOf('workload').at(-1)?.text);
    else if (timeline.latestMs < startMs) this.show('warming up');
    else
      this.show(
        timeline.latestMs < startMs + (durationOf(this.#rules) ?? Infinity) ? 'measuring' : 'stopping',
      );
  }

  close(): void {
    clearInterval(this.#timer);
    this.show('done');
  }

  #clock(): Pick<Measuring, 'totalMs' | 'elapsedMs' | 'leftMs'> {
    const totalMs = durationOf(this.#rules);
    if (this.#recording?.startMs === undefined) return { totalMs };
    const nowMs = this.#recording.timeline.latestMs + performance.now() - this.#heardAt;
    const elapsedMs = Math.min(Math.max(0, nowMs - this.#recording.startMs), totalMs ?? Infinity);
    return { totalMs, elapsedMs, leftMs: totalMs === undefined ? undefined : totalMs - elapsedMs };
  }

  #tell(): void {
    const timeline = this.#recording?.timeline;
    const gauges = timeline ? gaugesOf(this.#rules, timeline) : [];
    const sensors = timeline ? sensorsOf(timeline) : {};
    this.#announce({ type: 'measuring', ...this.#state, ...this.#clock(), gauges, sensors });
  }
}
