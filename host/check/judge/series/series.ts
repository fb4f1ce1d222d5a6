import type { Sample, Source } from '../../../../shared/sample.ts';

/** The samples of one metric from one node or stream, in order of time. */
export interface Series {
  source: Source;
  metric: string;
  name: string;
  times: number[];
  values: number[];
  /** For frames whose times are in doubt: a window is opened by these times, and closed by `times`. */
  openingTimes?: number[];
}

/** A stretch of the job's clock. */
export interface Interval {
  startMs: number;
  endMs: number;
}

/** A measurement's samples, sorted into series as they arrive. Columns keep hours of them small. */
export class Timeline {
  readonly #series: Record<Source, Map<string, Map<string, Series>>> = {
    workload: new Map(),
    probe: new Map(),
    board: new Map(),
    after: new Map(),
    results: new Map(),
  };
  #latestMs = 0;

  constructor(samples: Iterable<Sample> = []) {
    for (const sample of samples) this.add(sample);
  }

  /** The time of the newest sample. The board's sensors keep it moving while a workload is silent. */
  get latestMs(): number {
    return this.#latestMs;
  }

  add({ timeMs, source, metric, series: name, value }: Sample): void {
    let byName = this.#series[source].get(metric);
    if (!byName) this.#series[source].set(metric, (byName = new Map()));
    let series = byName.get(name);
    if (!series) byName.set(name, (series = { source, metric, name, times: [], values: [] }));
    series.times.push(Math.max(timeMs, series.times.at(-1) ?? timeMs));
    series.values.push(value);
    this.#latestMs = Math.max(this.#latestMs, timeMs);
  }

  of(source: Source, metric: string): Series[] {
    return [...(this.#series[source].get(metric)?.values() ?? [])];
  }

  all(): Series[] {
    return Object.values(this.#series).flatMap((byMetric) =>
      [...byMetric.values()].flatMap((byName) => [...byName.values()]),
    );
  }

  metrics(source: Source): string[] {
    return [...this.#series[source].keys()];
  }
}

export function firstIndex(times: readonly number[], isPast: (time: number) => boolean): number {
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
  return { ...series, times: series.times.slice(from, to), values: series.values.slice(from, to) };
}

export function sumOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}
