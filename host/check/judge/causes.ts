// What the job's threads and memory did while a criterion failed. Each sentence states readings, and no guess.
import { formatDuration } from '../../../shared/duration.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import { percentile } from './figure.ts';
import { firstIndex, type Interval, type Series, sliceOf, sumOf, type Timeline } from './series/series.ts';

const SATURATED_PERCENT = 85;
const STARVED_PERCENT = 20;
/** A job whose threads together want a core for less than this share of the time is mostly waiting. */
const WAITING_PERCENT = 50;
/** More of a core than the readings' rounding explains. */
const UNSEEN_PERCENT = 5;
const NOTABLE_MB_A_SECOND = 0.5;
const MOST_NAMED = 3;
/** Readings that are this much longer than the stretch say more of the time around it. */
const COARSE_MS = 2500;

const percent = (value: number): string => `${Math.round(value)}%`;

/** The readings that cover a stretch: each tells of the time since the one before. */
function covering({ times }: Series, { startMs, endMs }: Interval): [from: number, to: number] {
  const from = firstIndex(times, (time) => time > startMs);
  // A series' first reading, if it came after the stretch, may be of a process that began after it.
  if (from === 0 && (times[0] ?? Infinity) > endMs) return [0, 0];
  const inside = firstIndex(times, (time) => time > endMs);
  // The reading that follows counts only if most of it lies in the stretch, or no other does.
  const isMostlyInside = endMs - (times[inside - 1] ?? 0) > (times[inside] ?? Infinity) - endMs;
  return [from, Math.min(times.length, inside === from || isMostlyInside ? inside + 1 : inside)];
}

/** By the name of each process or thread that has readings then. */
function meansDuring(timeline: Timeline, metric: string, stretch: Interval): Map<string, number> {
  return new Map(
    timeline.of('board', metric).flatMap((series): [string, number][] => {
      const values = series.values.subarray(...covering(series, stretch));
      return values.length > 0 ? [[series.name, sumOf(values) / values.length]] : [];
    }),
  );
}

function above(means: Map<string, number>, least: number): [name: string, value: number][] {
  return [...means].filter(([, value]) => value >= least).sort((a, b) => b[1] - a[1]);
}

function listed(rows: [string, number][], show: (value: number) => string): string {
  const more = rows.length > MOST_NAMED ? [`${rows.length - MOST_NAMED} more`] : [];
  const named = rows.slice(0, MOST_NAMED).map(([name, value]) => `${name} (${show(value)})`);
  return new Intl.ListFormat('en').format([...named, ...more]);
}

/** Blocked threads and disk traffic, where there are any. */
function diskRemarks(during: (metric: string) => Map<string, number>): string[] {
  const rate = (value: number): string => formatFigure(Number(value.toPrecision(2)), 'MB/s');
  const traffic = (['read', 'write'] as const).flatMap((way) => {
    const rows = above(during(`process_${way}`), NOTABLE_MB_A_SECOND);
    return rows.length > 0
      ? `${way === 'read' ? 'Reading from' : 'Writing to'} disk: ${listed(rows, rate)}.`
      : [];
  });
  const blocked = above(during('thread_blocked'), 1);
  if (blocked.length === 0) return traffic;
  const where = traffic.length > 0 ? 'on I/O' : 'on I/O or in a driver';
  return [
    `Blocked ${where}: ${listed(blocked, (value) => `at ${percent(value)} of the readings`)}.`,
    ...traffic,
  ];
}

const SLEEPING =
  'The readings show no wait for a disk, which leaves a sleep, a lock, input or an accelerator: try --profile.';

/** Undefined where there are no readings of processes: an earlier moss took none, and macOS has none. */
export function threadRemarks(
  timeline: Timeline,
  stretch: Interval,
  { jobCpu, isBoardFull }: { jobCpu: number; isBoardFull: boolean },
): string[] | undefined {
  const during = (metric: string): Map<string, number> => meansDuring(timeline, metric, stretch);
  const processes = during('process_cpu');
  if (processes.size === 0) return undefined;
  const remarks: string[] = [];
  const saturated = above(during('thread_cpu'), SATURATED_PERCENT);
  if (saturated.length > 0) {
    const subject = saturated.length === 1 ? 'One thread was' : `${saturated.length} threads were`;
    remarks.push(`${subject} saturated: ${listed(saturated, (value) => `${percent(value)} of a core`)}.`);
  }
  const starved = above(during('thread_wait'), STARVED_PERCENT);
  if (starved.length > 0) {
    const waits = listed(starved, (value) => `${percent(value)} of the time`);
    remarks.push(`The workload was starved of cores. Ready to run, and waiting for one: ${waits}.`);
  }
  // `job_cpu` also counts the processes that lived too briefly to be seen one by one.
  const used = Math.max(sumOf([...processes.values()]), jobCpu);
  const waits = [...during('process_wait').values()];
  const disk = diskRemarks(during);
  // Where the kernel does not count waits for a core, a starved job cannot be told from a sleeping one.
  // Nor are the waits of brief processes known, and on a full board they are long.
  const isUnseen = isBoardFull && jobCpu - sumOf([...processes.values()]) > UNSEEN_PERCENT;
  if (remarks.length === 0 && waits.length > 0 && !isUnseen && used + sumOf(waits) < WAITING_PERCENT) {
    remarks.push(`The workload was mostly waiting: it used ${percent(used)} of a core.`);
    if (disk.length === 0) remarks.push(SLEEPING);
  }
  const busy = above(during('thread_cpu'), STARVED_PERCENT);
  if (remarks.length === 0 && busy.length > 0) {
    remarks.push(
      `No thread was saturated. The busiest: ${listed(busy, (value) => `${percent(value)} of a core`)}.`,
    );
  }
  remarks.push(...disk);
  return [...remarks, ...(remarks.length > 0 ? coarseness(timeline, stretch) : [])];
}

function coarseness(timeline: Timeline, stretch: Interval): string[] {
  const [spanMs = 0] = timeline.of('board', 'process_cpu').flatMap((series) => {
    const [from, to] = covering(series, stretch);
    return to > from ? (series.times[to - 1] ?? 0) - (series.times[from - 1] ?? 0) : [];
  });
  const isCoarse = spanMs - (stretch.endMs - stretch.startMs) > COARSE_MS;
  return isCoarse
    ? [
        `The threads' figures are averages over the ${formatDuration(Math.round(spanMs / 1000) * 1000)} around it.`,
      ]
    : [];
}

const PARTS = 5;
const SHORTEST_GROWTH_MS = 2000;
const LEAST_GROWTH = { mb: 5, share: 0.02 };

/** The lowest level of each fifth must rise, so that neither one allocation nor a collector's sawtooth counts. */
function growthOf(
  series: Series,
  interval: Interval,
): { fromMb: number; toMb: number; mbAMinute: number } | undefined {
  const { times, values } = sliceOf(series, interval);
  const spanMs = (times.at(-1) ?? 0) - (times[0] ?? 0);
  const size = Math.floor(values.length / PARTS);
  if (size === 0 || spanMs < SHORTEST_GROWTH_MS) return undefined;
  const floors = Array.from({ length: PARTS }, (_, part) =>
    percentile(values.subarray(part * size, (part + 1) * size), 1),
  );
  const [first = 0, last = 0] = [floors[0], floors.at(-1)];
  const leastStep = (last - first) / (PARTS - 1) / 4;
  const isSteady = floors.slice(1).every((floor, part) => floor - (floors[part] ?? 0) >= leastStep);
  if (!isSteady || last - first < Math.max(LEAST_GROWTH.mb, first * LEAST_GROWTH.share)) return undefined;
  const betweenMs = (times[(PARTS - 1) * size] ?? 0) - (times[0] ?? 0);
  return {
    fromMb: values[0] ?? 0,
    toMb: values.at(-1) ?? 0,
    mbAMinute: ((last - first) / betweenMs) * 60_000,
  };
}

export function memoryRemarks(timeline: Timeline, interval: Interval): string[] {
  const whole = timeline.of('board', 'job_rss').find(({ name }) => name === '');
  const growth = whole && growthOf(whole, interval);
  if (!growth) return [];
  const { fromMb, toMb, mbAMinute } = growth;
  const processes = timeline.of('board', 'process_rss');
  const grower = processes.find((series) => {
    const { values } = sliceOf(series, interval);
    return (values.at(-1) ?? 0) - (values[0] ?? 0) > (toMb - fromMb) / 2;
  });
  const rate = Number(mbAMinute.toPrecision(2));
  return [
    `The workload's memory grew throughout, from ${Math.round(fromMb)} to ${Math.round(toMb)} MB: about ${rate} MB a minute${grower ? `, mostly in ${grower.name}` : ''}.`,
  ];
}
