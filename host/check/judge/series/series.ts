import type { Sample, Source } from '../../../../shared/sample.ts';

/** The samples of one metric from one node or stream, in order of time. */
export interface Series {
  source: Source;
  metric: string;
  name: string;
  /** Views of the timeline's own memory, so that a part of a series costs nothing. Never write to them. */
  times: Float64Array;
  values: Float64Array;
  /** For frames whose times are in doubt: a window is opened by these times, and closed by `times`. */
  openingTimes?: Float64Array;
}

/** One line of samples.jsonl. A long series takes several. */
export interface SampleColumn {
  source: Source;
  metric: string;
  series: string;
  timesMs: number[];
  values: number[];
}

/** A stretch of the job's clock. */
export interface Interval {
  startMs: number;
  endMs: number;
}

/** Numbers that are only ever appended. */
class Column {
  #room = new Float64Array(8);
  #length = 0;
  #view: Float64Array | undefined;

  get view(): Float64Array {
    return (this.#view ??= this.#room.subarray(0, this.#length));
  }

  get last(): number | undefined {
    return this.#length > 0 ? this.#room[this.#length - 1] : undefined;
  }

  push(value: number): void {
    if (this.#length === this.#room.length) {
      // Room that is not written to takes no memory, and few large steps leave less behind than many small ones.
      const larger = new Float64Array(this.#length * 4);
      larger.set(this.#room);
      this.#room = larger;
    }
    this.#room[this.#length++] = value;
    this.#view = undefined;
  }
}

interface GrowingSeries {
  series: Series;
  times: Column;
  values: Column;
}

function newSeries(source: Source, metric: string, name: string): GrowingSeries {
  const [times, values] = [new Column(), new Column()];
  const series = {
    source,
    metric,
    name,
    get times(): Float64Array {
      return times.view;
    },
    get values(): Float64Array {
      return values.view;
    },
  };
  return { series, times, values };
}

export const NO_SAMPLES: Pick<Series, 'times' | 'values'> = {
  times: new Float64Array(),
  values: new Float64Array(),
};

/** A measurement's samples, sorted into series as they arrive. Columns keep hours of them small. */
export class Timeline {
  readonly #series: Record<Source, Map<string, Map<string, GrowingSeries>>> = {
    workload: new Map(),
    probe: new Map(),
    board: new Map(),
    after: new Map(),
    results: new Map(),
  };
  #latestMs = 0;
  #size = 0;

  constructor(samples: Iterable<Sample> = []) {
    for (const sample of samples) this.add(sample);
  }

  /** The time of the newest sample. The board's sensors keep it moving while a workload is silent. */
  get latestMs(): number {
    return this.#latestMs;
  }

  /** How many samples it holds. */
  get size(): number {
    return this.#size;
  }

  add({ timeMs, source, metric, series: name, value }: Sample): void {
    const growing = this.#growing(source, metric, name);
    growing.times.push(Math.max(timeMs, growing.times.last ?? timeMs));
    growing.values.push(value);
    this.#size++;
    this.#latestMs = Math.max(this.#latestMs, timeMs);
  }

  /** Samples of one series, as they were stored. */
  addColumn({ source, metric, series: name, timesMs, values }: SampleColumn): void {
    if (timesMs.length === 0) return;
    const growing = this.#growing(source, metric, name);
    let lastMs = growing.times.last ?? -Infinity;
    for (let index = 0; index < timesMs.length; index++) {
      growing.times.push((lastMs = Math.max(timesMs[index] ?? 0, lastMs)));
      // JSON has null for a value that is no number.
      growing.values.push(values[index] ?? NaN);
    }
    this.#size += timesMs.length;
    this.#latestMs = Math.max(this.#latestMs, lastMs);
  }

  of(source: Source, metric: string): Series[] {
    return Array.from(this.#series[source].get(metric)?.values() ?? [], ({ series }) => series);
  }

  all(): Series[] {
    return Object.values(this.#series).flatMap((byMetric) =>
      [...byMetric.values()].flatMap((byName) => Array.from(byName.values(), ({ series }) => series)),
    );
  }

  metrics(source: Source): string[] {
    return [...this.#series[source].keys()];
  }

  #growing(source: Source, metric: string, name: string): GrowingSeries {
    let byName = this.#series[source].get(metric);
    if (!byName) this.#series[source].set(metric, (byName = new Map()));
    let growing = byName.get(name);
    if (!growing) byName.set(name, (growing = newSeries(source, metric, name)));
    return growing;
  }
}

export function firstIndex(times: ArrayLike<number>, isPast: (time: number) => boolean): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(times[middle] ?? Infinity)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The indexes of the samples in an interval, both of its ends included: `from` up to, but not, `to`. */
export function rangeOf({ times }: Series, { startMs, endMs }: Interval): [from: number, to: number] {
  const from = firstIndex(times, (time) => time >= startMs);
  return [
    from,
    Math.max(
      from,
      firstIndex(times, (time) => time > endMs),
    ),
  ];
}

export function sliceOf(series: Series, interval: Interval): Series {
  const [from, to] = rangeOf(series, interval);
  return { ...series, times: series.times.subarray(from, to), values: series.values.subarray(from, to) };
}

export function joined(parts: readonly Float64Array[]): Float64Array {
  const whole = new Float64Array(sumOf(parts.map(({ length }) => length)));
  let at = 0;
  for (const part of parts) whole.set(part, (at += part.length) - part.length);
  return whole;
}

export function sumOf(values: ArrayLike<number>): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index] ?? 0;
  return sum;
}
