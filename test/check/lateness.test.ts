import { expect } from 'chai';
import fc from 'fast-check';
import { figuresOf } from '../../host/check/judge/statistics.ts';
import { watchBounds } from '../../host/check/judge/early.ts';
import { judge } from '../../host/check/judge/judge.ts';
import { Mark } from '../../shared/parsers/format.ts';
import { observe } from '../support/logs.ts';

const README = 'fps >= 30 within 2% for 8s';
type Pause = [startMs: number, lengthMs: number];

const steady = (rate = 30) => Array.from({ length: rate * 10 }, (_, index) => (index * 1000) / rate);
/** The frames that were due meanwhile follow at once, so that none is missing afterwards. */
const heldUp = (times: number[], [startMs, lengthMs]: Pause) =>
  times.map((time) => (time > startMs && time < startMs + lengthMs ? startMs + lengthMs : time));
const without = (times: number[], [startMs, lengthMs]: Pause) =>
  times.filter((time) => time <= startMs || time >= startMs + lengthMs);

/** Frames that were printed at these times, as a board records them that was not listening in these pauses. */
function heard(criterion: string, printed: number[], pauses: Pause[], { own, mark, ...options }: any = {}) {
  const line = (index) => `MOSS frame${own ? ` monotonic=${4321 + own[index] / 1000}` : ''}`;
  const board = pauses.flatMap(([startMs, value]) =>
    [Mark.paused, ...(mark ? [mark] : [])].map((metric) => {
      return { source: 'board', metric, series: '', timeMs: startMs + value, value };
    }),
  );
  const log = pauses.reduce(heldUp, printed).map((time, index) => [time, line(index)]);
  return observe(criterion, log, { board, ...options });
}
const verdictOf = (...given: Parameters<typeof heard>) => judge(heard(...given)).verdict;

describe('a measurement during which moss was not always listening', () => {
  it('passes a steady rate through a blink, which the arrivals alone would fail', () => {
    expect(judge(heard(README, steady(), [[3010, 85]])).criteria[0]).to.include({
      result: 'pass',
      observed: 30,
    });
    expect(verdictOf(README, heldUp(steady(), [3010, 85]), [])).to.equal('fail');
  });

  it('fails a stall that is made up for within the first window', () => {
    expect(verdictOf(README, heldUp(steady(), [410, 250]), [])).to.equal('fail');
    expect(verdictOf(README, heldUp(steady(), [1410, 250]), [], { warmupMs: 1010 })).to.equal('fail');
    expect(verdictOf(README, heldUp(steady(), [410, 250]), [], { warmupMs: 1010 })).to.equal('pass');
  });

  it('makes up no frame in a blink', () => {
    expect(verdictOf(README, without(steady(), [3010, 85]), [[3010, 85]])).to.equal('fail');
  });

  it('proves no window through a long pause, and says whose fault that is', () => {
    const observed = heard(README, steady(), [[3010, 400]]);
    const { verdict, reason } = judge(observed);
    expect(verdict).to.equal('inconclusive');
    expect(reason).to.include('moss itself was not listening for 410ms');
    const { fps } = figuresOf(observed.rules, observed.timeline, { startMs: 0, endMs: 8000 });
    expect(fps.mean).to.equal(30);
    expect(fps.min).to.be.below(20);
  });

  it('still passes what a long pause cannot touch', () => {
    for (const criterion of [
      'fps.mean >= 30 within 2% for 8s',
      'fps >= 15 for 8s',
      'fps.count >= 240 for 8s',
    ])
      expect(verdictOf(criterion, steady(), [[3010, 400]]), criterion).to.equal('pass');
  });

  it('does not count frames that a pause carried into the interval', () => {
    const criterion = 'fps.mean >= 31 for 6s';
    expect(verdictOf(criterion, steady(), [[1510, 600]], { warmupMs: 2000 })).to.equal('inconclusive');
  });

  it('gives no benefit where it blinks all the time', () => {
    const pauses = Array.from({ length: 20 }, (_, index): Pause => [110 + index * 430, 80]);
    expect(verdictOf(README, steady(), pauses)).to.equal('inconclusive');
  });

  it('fails only a silence that it heard', () => {
    const criterion = 'fps.mean >= 10 for 8s';
    expect(verdictOf(criterion, steady(), [[3010, 3000]])).to.equal('inconclusive');
    expect(verdictOf(criterion, without(steady(), [3010, 3000]), [[4000, 200]])).to.equal('fail');
  });

  it("reports the workload's own miss, not the deeper one that a pause made", () => {
    const { criteria } = judge(heard(README, without(steady(), [6010, 200]), [[2010, 700]]));
    expect(criteria[0]).to.include({ result: 'fail' });
    expect(criteria[0].observed).to.be.closeTo(24, 0.5);
  });

  it('does not fail one window by a hair on a board that holds it up, but fails a rate that stays short', () => {
    expect(verdictOf(README, heldUp(steady(), [2999, 26]), [[6005, 20]])).to.equal('inconclusive');
    expect(verdictOf(README, steady(29.3), [[6005, 20]])).to.equal('fail');
  });

  it('does not blame a workload that had to wait for it', () => {
    const waited = without(steady(), [3200, 300]);
    expect(verdictOf(README, waited, [[3010, 490]], { mark: Mark.blocked })).to.equal('inconclusive');
    expect(verdictOf(README, waited, [[3010, 490]])).to.equal('fail');
  });

  describe("and a workload's own time", () => {
    it('corrects a delay too short to be noticed', () => {
      const late = steady().map((time, index) => time + (index % 47 === 46 ? 18 : 0));
      expect(verdictOf('fps >= 30 within 1% for 8s', late, [])).to.equal('fail');
      expect(verdictOf('fps >= 30 within 1% for 8s', late, [], { own: steady() })).to.equal('pass');
    });

    it('shows a stall that a blink would have hidden', () => {
      const stalled = heldUp(steady(), [3010, 85]);
      expect(verdictOf(README, stalled, [[3010, 85]], { own: stalled })).to.equal('inconclusive');
    });

    it('cannot fake a rate', () => {
      for (const criterion of [README, 'fps.mean >= 30 within 2% for 8s'])
        expect(verdictOf(criterion, steady(29), [], { own: steady() })).to.equal('fail');
    });
  });

  describe('whatever the pauses', () => {
    const pause = (longest: number) =>
      fc.tuple(fc.integer({ min: 1, max: 8500 }), fc.integer({ min: 20, max: longest }));
    const pauses = (longest: number) =>
      fc
        .array(pause(longest), { maxLength: 6 })
        .map((all) => all.toSorted((a, b) => a[0] - b[0]))
        .filter((all) => all.every(([startMs], at) => at === 0 || startMs > all[at - 1][0] + all[at - 1][1]));
    const stall = fc.tuple(fc.integer({ min: 1, max: 6500 }), fc.integer({ min: 250, max: 900 }));
    const stalling = fc.constantFrom(heldUp, without);
    const seeded = { seed: 5, numRuns: 150 };

    it('never fails a healthy workload, early or at the end', () => {
      const stat = fc.constantFrom('', '.min', '.max', '.mean', '.p50', '.p99', '.last');
      const property = fc.property(pauses(2600), stat, fc.constantFrom('>=', '<=', '=='), (deaf, of, is) => {
        const observed = heard(`fps${of} ${is} 30 within 2% for 8s`, steady(), deaf);
        expect(judge(observed).verdict).not.to.equal('fail');
        expect(watchBounds(observed.rules, observed.timeline)(observed.startMs)).to.equal(false);
      });
      fc.assert(property, seeded);
    });

    it('counts every frame of a program that runs to its end', () => {
      const property = fc.property(pauses(1200), fc.boolean(), (deaf, hasClock) => {
        const printed = steady(1).map((time) => time + 100);
        const own = hasClock ? printed : undefined;
        const verdicts = ['>= 10', '== 10', '>= 11', '<= 9'].map(
          (bound) => judge(heard(`fps.count ${bound}`, printed, deaf, { own, maxGapMs: 5000 })).verdict,
        );
        expect(verdicts).to.eql(['pass', 'pass', 'fail', 'fail']);
      });
      fc.assert(property, seeded);
    });

    it('never passes a stall, even where a pause covers it and its own clock denies it', () => {
      const property = fc.property(pauses(1200), stall, stalling, fc.boolean(), (deaf, at, how, lies) => {
        const own = lies ? steady() : undefined;
        for (const each of [deaf, [at]])
          expect(verdictOf(README, how(steady(), at), each, { own })).not.to.equal('pass');
      });
      fc.assert(property, seeded);
    });

    it('fails a stall through any blink', () => {
      const property = fc.property(pause(100), stall, stalling, (blink, at, how) => {
        expect(verdictOf(README, how(steady(), at), [blink])).to.equal('fail');
      });
      fc.assert(property, seeded);
    });
  });
});
