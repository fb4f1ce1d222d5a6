import { expect } from 'chai';
import fc from 'fast-check';
import { valueOfRank } from '../../host/check/judge/series/rank.ts';
import { countFrames, visitWindows } from '../../host/check/judge/series/rate.ts';

describe('a long series', () => {
  it('has at each rank the value that sorting it puts there', () => {
    const length = 33_000;
    const odd = fc.constantFrom(NaN, -0, 0, Infinity, -Infinity);
    const cycle = fc.array(fc.oneof(fc.integer({ min: -3, max: 3 }), odd), { minLength: 1, maxLength: 5 });
    const shape = fc.oneof(
      cycle.map((values) => (index: number) => values[index % values.length]),
      fc.integer({ min: 2, max: 50_000 }).map((period) => (index: number) => (index * 7919) % period),
      fc.constant((index: number) => length - index),
    );
    fc.assert(
      fc.property(shape, fc.nat(length - 1), (valueAt, some) => {
        const values = new Float64Array(length).map((_, index) => valueAt(index));
        const ranks = [0, some, length - 1, length];
        const sorted = values.toSorted();
        expect(ranks.map((rank) => valueOfRank(values, rank))).to.deep.equal(
          ranks.map((rank) => sorted[rank]),
        );
      }),
      { numRuns: 25 },
    );
  });

  it('has a window visited from each frame and up to each frame, with its true rate', () => {
    const [frames, windowMs] = [2500, 100];
    fc.assert(
      fc.property(fc.integer({ min: 2, max: 97 }), (period) => {
        let now = 0;
        const times = new Float64Array(frames).map((_, index) => (now += 1 + ((index * index) % period)));
        const interval = { startMs: times[0], endMs: now };
        const series = { source: 'workload' as const, metric: 'frame', name: '', times };
        const count = countFrames({ ...series, values: times.map(() => 1) }, interval);
        const countAt = (ms: number): number => {
          const last = Math.min(
            frames - 2,
            times.findLastIndex((time) => time <= ms),
          );
          return last + (ms - times[last]) / (times[last + 1] - times[last]);
        };
        const visited = new Map<number, number>();
        visitWindows(count, interval, windowMs, (rates, starts) =>
          rates.forEach((rate, index) => visited.set(starts[index], rate)),
        );
        const wrong = [...times, ...times.map((time) => time - windowMs)]
          .filter((ms) => ms >= interval.startMs && ms + windowMs <= interval.endMs)
          .filter((ms) => {
            const rate = ((countAt(ms + windowMs) - countAt(ms)) * 1000) / windowMs;
            return !(Math.abs((visited.get(ms) ?? NaN) - rate) < 1e-6);
          });
        expect(wrong).to.deep.equal([]);
      }),
      { numRuns: 3 },
    );
  });
});
