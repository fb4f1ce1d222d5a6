// The control for a check's probes: what they hear with no workload. A probe hears a topic, a port or a file whoever
// serves it, so another app on the board could supply the figures of a build that does nothing at all.
import { once } from 'node:events';
import { messageOf } from '../../shared/error.ts';
import type { Measurement__Output } from '../../shared/generated/moss/board/v1/Measurement.ts';
import { FPS, FRAME } from '../../shared/parsers/format.ts';
import { overheardReason } from '../../shared/stand-in.ts';
import type { Child, ChildOptions } from './child.ts';
import type { Outcome } from './end.ts';
import { Log } from './log.ts';
import { outwait } from './outwait.ts';
import { PipeReader } from './pipes.ts';
import { runProbe } from './probe.ts';

/** Before the workload nothing says how slow a probe is. A shipment's workload stays, so it has no second control. */
const BEFORE_MS = { check: 1500, shipment: 5000 };
/** Afterwards a probe gets as long as two samples took it beside the workload, and then some. */
const AFTER = { times: 1.5, plusMs: 500 };
/** Samples within this time may be a backlog, such as the lines with which `tail -f` begins. */
const BURST_MS = 250;

const CUT_SHORT: Outcome = {
  kind: 'START_FAILED',
  reason: 'The job was stopped before its probes had been tried without the workload.',
};

type Probe = Measurement__Output['probes'][number];

export type Listener = Pick<ChildOptions, 'stamper' | 'onOutput'>;

interface ControlHost {
  now: () => number;
  /** Its output goes to the listener alone, and into no record. */
  start: (probe: Probe, listener: Listener) => Promise<Child>;
  dismiss: (child: Child) => Promise<void>;
  /** The job was stopped, or has failed. */
  interruption: AbortSignal;
}

/** One run of a probe, as far as it gave what the criteria judge. Times count from its start. */
class Hearing {
  metric = '';
  firstMs = Infinity;
  lastMs = -Infinity;
  longestGapMs = 0;
  hasExited = false;
  startMs: number;
  /** Whether every sample of a series had one value, as when a file is read over and over. */
  isFrozen = true;
  readonly #values = new Map<string, number>();
  readonly #judged: string[];
  readonly #log: Log;

  constructor({ name, parser, judged }: Probe, startMs: number) {
    this.#judged = judged;
    this.#log = new Log('PROBE', name, parser, []);
    this.startMs = startMs;
  }

  get isSilent(): boolean {
    return this.metric === '';
  }

  get isStream(): boolean {
    return this.lastMs - this.firstMs >= BURST_MS;
  }

  read(data: Buffer, isStderr: boolean, atMs: number): void {
    const timeMs = atMs - this.startMs;
    for (const { metric, series, value } of this.#log.read(data, isStderr, timeMs)) {
      const judged = metric === FRAME ? FPS : metric;
      // Zero is how many a probe says that nothing came.
      if (value === 0 || !this.#judged.includes(judged)) continue;
      if (!this.isSilent) this.longestGapMs = Math.max(this.longestGapMs, timeMs - this.lastMs);
      [this.metric, this.firstMs, this.lastMs] = [judged, Math.min(this.firstMs, timeMs), timeMs];
      const key = `${metric} ${series}`;
      this.isFrozen &&= metric !== FRAME && (this.#values.get(key) ?? value) === value;
      if (this.isFrozen) this.#values.set(key, value);
    }
  }
}

interface Trial {
  probe: Probe;
  wasSilentBefore?: boolean;
  beside?: Hearing;
}

export class Control {
  readonly #trials: Trial[];
  readonly #apps: string[];
  readonly #isShipment: boolean;
  readonly #host: ControlHost;

  constructor({ probes, shipment }: Measurement__Output, apps: string[], host: ControlHost) {
    this.#trials = probes.filter(({ judged }) => judged.length > 0).map((probe) => ({ probe }));
    this.#apps = apps;
    this.#isShipment = Boolean(shipment);
    this.#host = host;
  }

  /** Why the job can prove nothing, if a probe gives figures already. */
  before(): Promise<Outcome | undefined> {
    return this.#tryEach(async (trial) => {
      const isFed = (heard: Hearing): boolean => heard.isStream || (heard.hasExited && !heard.isSilent);
      const heard = await this.#listen(
        trial.probe,
        BEFORE_MS[this.#isShipment ? 'shipment' : 'check'],
        isFed,
      );
      trial.wasSilentBefore = heard.isSilent;
      return isFed(heard) && heard;
    });
  }

  /** The probes are about to start beside the workload. */
  begin(): void {
    for (const trial of this.#trials) trial.beside = new Hearing(trial.probe, this.#host.now());
  }

  read(name: string, data: Buffer, isStderr: boolean, timeMs: number): void {
    this.#trials.find(({ probe }) => probe.name === name)?.beside?.read(data, isStderr, timeMs);
  }

  /** Once the workload has stopped. This finds what was too slow, or too rare, for the first control. */
  async after(): Promise<Outcome | undefined> {
    if (this.#isShipment) return undefined;
    return this.#tryEach(async ({ probe, wasSilentBefore, beside }) => {
      if (!beside || beside.isSilent) return false;
      const limitMs = AFTER.times * (beside.firstMs + Math.max(BURST_MS, beside.longestGapMs)) + AFTER.plusMs;
      const heard = await this.#listen(probe, limitMs, ({ isStream, isFrozen }) => isStream && !isFrozen);
      // It came with the workload, and has stood still since that ended. An app that was only late would go on.
      const isLeftOver =
        wasSilentBefore && !beside.isFrozen && heard.isFrozen && heard.firstMs < BEFORE_MS.check / 2;
      return !heard.isSilent && !isLeftOver && (heard.isStream || !beside.isStream) && heard;
    });
  }

  async #tryEach(attempt: (trial: Trial) => Promise<Hearing | false>): Promise<Outcome | undefined> {
    const reasons = await Promise.all(
      this.#trials.map(async (trial) => {
        const heard = await attempt(trial).catch((error: unknown) => messageOf(error));
        return heard instanceof Hearing ? overheardReason(trial.probe.name, heard.metric, this.#apps) : heard;
      }),
    );
    const reason = reasons.find(Boolean);
    if (reason) return { kind: 'START_FAILED', reason };
    return this.#host.interruption.aborted ? CUT_SHORT : undefined;
  }

  /** The probe is treated as beside the workload: it gets a terminal, and is tried again until it gives a sample. */
  async #listen(probe: Probe, limitMs: number, isEnough: (heard: Hearing) => boolean): Promise<Hearing> {
    const { now, start, dismiss, interruption } = this.#host;
    const heard = new Hearing(probe, now());
    const enough = new AbortController();
    const signal = AbortSignal.any([enough.signal, interruption]);
    const listener: Listener = {
      stamper: {
        async read(fd, _relay, onData) {
          const reader = new PipeReader(fd, (data) => onData(data, now()));
          return async () => reader.close(false);
        },
      },
      onOutput(data, isStderr, timeMs) {
        heard.read(data, isStderr, timeMs);
        if (isEnough(heard)) enough.abort();
      },
    };
    // Its time counts from here: on a busy board, making its terminal can take longer than the whole control.
    let running: Child | undefined = await start(probe, listener);
    heard.startMs = running.startMs;
    const concluded = outwait(signal.aborted ? Promise.resolve() : once(signal, 'abort'), limitMs);
    let first: Child | undefined = running;
    try {
      await runProbe({
        name: probe.name,
        async start() {
          running = first ?? (await start(probe, listener));
          first = undefined;
          return running;
        },
        dismiss: (child) => ((running = undefined), dismiss(child)),
        isAwaited: () => heard.isSilent,
        concluded,
        recorder: { now, sample() {}, event: (record) => void (heard.hasExited ||= 'probeExited' in record) },
      });
      // It may have left the real probe in the background.
      if (running) await concluded;
    } finally {
      enough.abort();
      if (running) await dismiss(running);
    }
    return heard;
  }
}
