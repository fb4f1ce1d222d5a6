import { type Format, Mark, subject, SUMMARY } from './format.ts';

const THREAD =
  /\bT: *(\d{1,4}) \( *\d+\) .{0,40}\bC: *(\d+) +Min: *(-?\d+) +Act: *-?\d+ +Avg: *(-?\d+) +Max: *(-?\d+)/;
/** With a histogram, a column for each thread takes the place of those lines. */
const COLUMNS = /^# (Min|Avg|Max) Latencies:((?: +\d+){1,1024}) *$/;
const METRICS: Record<string, string> = { Min: 'latency.min', Avg: 'latency', Max: 'latency.max' };

/** Wake-up latency in µs, a series for each thread. Every line tells of all the cycles so far. */
export const cyclictest: Format = {
  metrics: ['latency'],
  countsFrames: false,
  ...SUMMARY,
  digests: { latency: 'average' },
  leaves: /cpu_dma_latency/,
  start(emit) {
    const threads = new Map<string, { cycles: number; figures: string }>();
    return (line) => {
      const [, row = '', columns] = COLUMNS.exec(line) ?? [];
      // With -H, the maxima end in that of all threads, which has no average and so is no series.
      for (const [thread, time] of (columns?.trim().split(/ +/) ?? []).entries()) {
        emit(METRICS[row] ?? '', `${time} us`, String(thread));
      }
      const [, thread, count, min, mean, max] = THREAD.exec(line) ?? [];
      const cycles = Number(count);
      if (thread === undefined || cycles === 0) return;
      const [before, figures] = [threads.get(thread), `${min} ${mean} ${max}`];
      threads.set(thread, { cycles, figures });
      if (!before) emit(Mark.running, 1, subject('latency', thread));
      else if (cycles < before.cycles) emit(Mark.rewound, 1, subject('latency', thread));
      // Without -q it redraws its lines a hundred times a second.
      if (figures === before?.figures) return;
      emit('latency', `${mean} us`, thread);
      emit('latency.min', `${min} us`, thread);
      emit('latency.max', `${max} us`, thread);
    };
  },
};
