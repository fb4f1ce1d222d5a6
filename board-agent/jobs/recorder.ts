// Stamps what a job does, and hands it to the spool in batches.
import type { Output } from '../../shared/generated/moss/board/v1/Output.ts';
import type { Reading } from '../../shared/parsers/parser.ts';
import { costed, repeat } from '../sensors/pace.ts';
import type { Unnumbered } from './frames.ts';
import { Masking } from './masking.ts';
import type { Spool } from './spool.ts';

export type Source = 'WORKLOAD' | 'PROBE' | 'BOARD' | 'AFTER' | 'RESULTS';

/** Who printed something. The name is empty but for one of several processes or probes. */
export interface Speaker {
  origin: 'WORKLOAD' | 'PROBE' | 'BUILD' | 'BEFORE' | 'READY' | 'AFTER';
  name: string;
}

/** Larger records outlive the young heap, and double the cost of a flood. A column's names weigh 40 samples. */
const MOST_SAMPLES = 1500;
const COLUMN_WEIGHT = 40;
const MOST_OUTPUTS = 64;
const SMALL_BYTES = 1024;
const FLUSH_MS = 500;
/** Past its first seconds, when somebody waits for each figure, a measurement is written half as often. */
const YOUNG_MS = 10_000;

/** What each stream of a measurement may log at once, and then at each flush. Its samples have no such limit. */
const BURST_BYTES = 4 * 2 ** 20;
const BYTES_PER_FLUSH = 64 * 1024;
const RECORD_OVERHEAD = 40;

interface Column {
  source: Source;
  metric: string;
  series: string;
  timesMs: number[];
  values: number[];
}

interface Pieces extends Speaker {
  isStderr: boolean;
  pieceEnds: number[];
  pieceTimesMs: number[];
}

/** Keeps a flood of output off the board's disk and the link. Of a flood it keeps the latest bytes. */
class Ration {
  readonly #stream: Output;
  readonly #latest = Buffer.allocUnsafe(2 * BYTES_PER_FLUSH);
  #allowance = BURST_BYTES;
  #held = { length: 0, seen: 0, timeMs: 0 };

  constructor(stream: Output) {
    this.#stream = stream;
  }

  /** Whether the stream prints more than a flush allows for, and so needs every one. */
  get isInUse(): boolean {
    return this.#allowance < BURST_BYTES - BYTES_PER_FLUSH;
  }

  /** Whether the bytes may be logged now. If not, they are held. */
  admits(data: Buffer, timeMs: number): boolean {
    const held = this.#held;
    if (held.seen === 0 && this.#allowance > 0) {
      this.#allowance -= data.length + RECORD_OVERHEAD;
      return true;
    }
    if (held.length + data.length > this.#latest.length) {
      held.length = this.#latest.copy(this.#latest, 0, held.length - BYTES_PER_FLUSH, held.length);
    }
    held.length += data.copy(this.#latest, held.length);
    held.seen += data.length;
    held.timeMs = timeMs;
    return false;
  }

  settle(): Unnumbered[] {
    const { length, seen, timeMs } = this.#held;
    const data = this.#latest.subarray(Math.max(0, length - BYTES_PER_FLUSH), length);
    this.#held = { length: 0, seen: 0, timeMs };
    this.#allowance = Math.min(BURST_BYTES, this.#allowance + BYTES_PER_FLUSH - data.length);
    return [
      ...(seen > data.length ? [{ timeMs, trimmed: { bytes: seen - data.length } }] : []),
      ...(seen > 0 ? [{ timeMs, output: { ...this.#stream, data } }] : []),
    ];
  }
}

export class Recorder {
  /** Called ahead of each regular flush, to record what has been gathered since the last. */
  beforeFlush: (() => void) | undefined;
  readonly #spool: Spool;
  readonly #masking: Masking;
  readonly #startMs = performance.now();
  /** A measurement is written once or twice a second, which keeps the agent cheap; any other job at once. */
  readonly #stopFlushing: (() => void) | undefined;
  readonly #rations = new Map<string, Ration>();
  readonly #columns = new Map<string, Column>();
  /** Small pieces of one stream share a record: one each would cost more than all else that is done for them. */
  #pieces: Pieces | undefined;
  readonly #gathered = Buffer.allocUnsafe(MOST_OUTPUTS * SMALL_BYTES);
  #weight = 0;

  constructor(spool: Spool, isMeasurement: boolean, masks: Record<string, string> = {}) {
    this.#spool = spool;
    this.#masking = new Masking(masks);
    if (!isMeasurement) return;
    const flush = costed(() => this.#flush());
    this.#stopFlushing = repeat(FLUSH_MS, () => {
      this.beforeFlush?.();
      const isBusy = [...this.#rations.values()].some((ration) => ration.isInUse);
      return flush(isBusy || this.now() < YOUNG_MS ? FLUSH_MS : 2 * FLUSH_MS);
    });
  }

  now(): number {
    return performance.now() - this.#startMs;
  }

  mustLast(lengthMs: number): void {
    this.#spool.mustLast(lengthMs);
  }

  event(record: Unnumbered, timeMs = this.now()): void {
    this.#writeSamples();
    this.#spool.append({ timeMs, ...record });
    this.#spool.flush();
  }

  output({ origin, name }: Speaker, isStderr: boolean, printed: Buffer, timeMs: number): void {
    if (!this.#stopFlushing) return this.event({ timeMs, output: { origin, isStderr, data: printed } });
    const data = this.#masking.output({ origin, name, isStderr }, printed);
    const key = `${origin} ${name} ${isStderr}`;
    const ration = this.#rations.get(key) ?? new Ration({ origin, name, isStderr });
    this.#rations.set(key, ration);
    if (!ration.admits(data, timeMs)) return;
    const isSmall = data.length <= SMALL_BYTES;
    const last = this.#pieces;
    if (!isSmall || last?.origin !== origin || last.name !== name || last.isStderr !== isStderr)
      this.#writeOutputs();
    if (!isSmall) return this.#spool.append({ timeMs, output: { origin, name, isStderr, data } });
    const { pieceEnds, pieceTimesMs } = (this.#pieces ??= {
      origin,
      name,
      isStderr,
      pieceEnds: [],
      pieceTimesMs: [],
    });
    const start = pieceEnds.at(-1) ?? 0;
    this.#gathered.set(data, start);
    pieceEnds.push(start + data.length);
    if (pieceTimesMs.push(timeMs) >= MOST_OUTPUTS) this.#writeOutputs();
  }

  sample(source: Source, { metric, series, value }: Reading, timeMs: number): void {
    const key = `${source} ${metric} ${series}`;
    let column = this.#columns.get(key);
    if (!column) {
      this.#columns.set(
        key,
        (column = { source, metric, series: this.#masking.series(series), timesMs: [], values: [] }),
      );
      this.#weight += COLUMN_WEIGHT;
    }
    column.timesMs.push(timeMs);
    column.values.push(value);
    if (++this.#weight < MOST_SAMPLES) return;
    this.#writeSamples();
    this.#spool.flush();
  }

  async close(): Promise<void> {
    this.#stopFlushing?.();
    this.#flush();
    for (const output of this.#masking.rest()) this.event({ output });
    await this.#spool.close();
  }

  #flush(): void {
    this.#writeOutputs();
    for (const ration of this.#rations.values()) {
      for (const record of ration.settle()) this.#spool.append(record);
    }
    this.#writeSamples();
    this.#spool.flush();
  }

  #writeOutputs(): void {
    const pieces = this.#pieces;
    if (!pieces) return;
    this.#pieces = undefined;
    const data = this.#gathered.subarray(0, pieces.pieceEnds.at(-1));
    this.#spool.append({ timeMs: pieces.pieceTimesMs.at(-1), output: { ...pieces, data } });
  }

  #writeSamples(): void {
    this.#writeOutputs();
    if (this.#weight === 0) return;
    this.#spool.append({ timeMs: this.now(), samples: { columns: [...this.#columns.values()] } });
    this.#columns.clear();
    this.#weight = 0;
  }
}
