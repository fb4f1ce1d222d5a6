import { expect } from 'chai';
import fc from 'fast-check';
import { watchBounds } from '../../host/check/judge/early.ts';
import { judge } from '../../host/check/judge/judge.ts';
import { Timeline } from '../../host/check/judge/series/series.ts';
import { every, judgeLog, observe, sensors } from '../support/logs.ts';

const HOLDS = {
  '>=': (a, b) => a >= b,
  '>': (a, b) => a > b,
  '<=': (a, b) => a <= b,
  '<': (a, b) => a < b,
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
};
const operator = fc.constantFrom(...Object.keys(HOLDS));
const stat = fc.constantFrom('', '.min', '.max', '.mean', '.p50', '.p90', '.p99', '.last', '.count');

/** Whole milliseconds from 0: mostly steady, with bursts and stalls. */
const times = fc
  .array(
    fc.oneof(
      { weight: 60, arbitrary: fc.integer({ min: 25, max: 45 }) },
      { weight: 4, arbitrary: fc.constant(0) },
      { weight: 1, arbitrary: fc.integer({ min: 100, max: 2300 }) },
    ),
    { minLength: 60, maxLength: 160, size: 'max' },
  )
  .map((gaps) => gaps.reduce((all, gap) => [...all, all.at(-1)! + gap], [0]));

describe('the judge, held to a simple reference', () => {
  it('finds the slowest and the fastest window that trying every one finds', () => {
    fc.assert(
      fc.property(times, fc.constantFrom(300, 1000), fc.nat(200), (frames, windowMs, warmupMs) => {
        const endMs = frames.at(-1)!;
        const countAt = (ms) => {
          const arrived = frames.filter((time) => time <= ms).length;
          return arrived === frames.length
            ? arrived
            : arrived + (ms - frames[arrived - 1]) / (frames[arrived] - frames[arrived - 1]);
        };
        const rates: number[] = [];
        for (let from = warmupMs; from + windowMs <= endMs; from++) {
          for (const ms of from > warmupMs ? [from - 1e-6, from] : [from]) {
            rates.push(((countAt(ms + windowMs) - countAt(ms)) * 1000) / windowMs);
          }
        }
        const mean = ((countAt(endMs) - countAt(warmupMs)) * 1000) / (endMs - warmupMs);
        const options = { windowMs, warmupMs, durationMs: endMs - warmupMs, maxGapMs: 1e6 };
        const { criteria } = judgeLog(
          ['fps >= 0', 'fps <= 9999', 'fps.mean >= 0'],
          frames.map((ms) => [ms, 'MOSS frame']),
          options,
        );
        for (const [index, expected] of [Math.min(...rates), Math.max(...rates), mean].entries()) {
          expect(criteria[index].observed).to.be.closeTo(expected, expected / 1000);
        }
      }),
      { seed: 11, numRuns: 60 },
    );
  });

  it('gives the verdict that the definition gives, for any statistic of any samples', () => {
    const values = fc.array(fc.nat(9), { minLength: 1, maxLength: 7 });
    fc.assert(
      fc.property(
        times,
        values,
        stat,
        operator,
        fc.nat(10),
        fc.nat(500),
        (stamps, cycle, name, sign, bound, warmupMs) => {
          const samples = stamps.map((ms, index) => ({ ms, value: cycle[index % cycle.length] }));
          const inside = samples.filter(({ ms }) => ms >= warmupMs && ms <= warmupMs + 3000);
          const edges = [warmupMs, ...inside.map(({ ms }) => ms), warmupMs + 3000];
          const isSilent = edges.some((ms, index) => ms - edges[index - 1] > 1000);
          const all = inside.map(({ value }) => value);
          const sorted = all.toSorted((a, b) => a - b);
          const rank = (percent) => sorted.find((_, index) => (index + 1) * 100 >= percent * all.length);
          const judged = {
            '': all,
            '.min': [sorted[0]],
            '.max': [sorted.at(-1)],
            '.mean': [all.reduce((a, b) => a + b, 0) / all.length],
            '.p50': [rank(50)],
            '.p90': [rank(90)],
            '.p99': [rank(99)],
            '.last': [all.at(-1)],
            '.count': [all.length],
          }[name];
          const log = samples.map(({ ms, value }) => [ms, `MOSS metric q=${value}`]);
          expect(
            judgeLog(`q${name} ${sign} ${bound} for 3s`, log, { warmupMs, maxGapMs: 1000 }).verdict,
          ).to.equal(!isSilent && judged.every((value) => HOLDS[sign](value, bound)) ? 'pass' : 'fail');
        },
      ),
      { seed: 12, numRuns: 600 },
    );
  });
});

/** Feeds the samples in batches, as a link would. Gives the verdict at the first early failure, if any. */
function watch(input, batch = 1) {
  const timeline = new Timeline();
  const isBroken = watchBounds(input.rules, timeline);
  for (const [index, sample] of input.samples.entries()) {
    if (sample.timeMs >= input.ending.atMs - 1) break;
    timeline.add(sample);
    if (index % batch === 0 && isBroken(input.startMs)) {
      return {
        atMs: sample.timeMs,
        ...judge({ ...input, timeline, ending: { kind: 'stopped', atMs: sample.timeMs } }),
      };
    }
  }
  return undefined;
}

describe('a bound that is broken beyond recovery', () => {
  const board = sensors(9, { cpu: () => 5 });

  it('is never one that the whole interval would have passed', () => {
    const seen = { early: 0, passed: 0 };
    const subject = fc.constantFrom('fps', 'q');
    fc.assert(
      fc.property(
        times,
        subject,
        stat,
        operator,
        fc.nat(45),
        fc.boolean(),
        fc.integer({ min: 1, max: 20 }),
        (stamps, metric, name, sign, bound, isTimed, batch) => {
          const log = stamps.map((ms) => [ms, `MOSS frame q=${20 + (ms % 17)}`]);
          const input = observe(`${metric}${name} ${sign} ${bound}${isTimed ? ' for 4s' : ''}`, log, {
            board: isTimed ? board : [],
            warmupMs: batch * 10,
          });
          const [early, whole] = [watch(input, batch), judge(input)];
          seen.early += Number(early !== undefined);
          seen.passed += Number(whole.verdict === 'pass');
          if (early) expect([early.verdict, whole.verdict]).to.eql(['fail', 'fail']);
        },
      ),
      { seed: 13, numRuns: 800 },
    );
    expect(Math.min(seen.early, seen.passed)).to.be.above(100);
  });

  it('is known soon after a slow window or a silence, and leaves other criteria unproven', () => {
    const slow = watch(observe(['fps >= 30 for 60s', 'cpu.mean < 50'], every(12, 0, 9), { board }))!;
    expect(slow.atMs).to.be.below(1300);
    expect(slow.criteria.map(({ result }) => result)).to.eql(['fail', 'inconclusive']);
    expect(watch(observe('fps.mean >= 1 for 60s', every(30, 0, 3), { board }))!.atMs).to.be.within(
      5000,
      5500,
    );
  });

  it('is not a mean that can come back, nor a printed rate that frames may replace', () => {
    expect(watch(observe('fps.mean >= 20 for 8s', [...every(5, 0, 3), ...every(40, 3, 9)]))).to.equal(
      undefined,
    );
    expect(watch(observe('fps >= 20 for 8s', [[0, 'MOSS metric fps=0'], ...every(30, 0.01, 9)]))).to.equal(
      undefined,
    );
  });
});
