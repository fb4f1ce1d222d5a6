import { expect } from 'chai';
import fc from 'fast-check';
import { limitsOf, parseCriterion, STATS } from '../../host/check/definition/criterion.ts';
import { MossError } from '../../shared/error.ts';

describe('a criterion', () => {
  it('is read in full', () => {
    expect(parseCriterion(' fps[body det].p50  >= 30 within 2% for 1.5m\r')).to.eql({
      text: 'fps[body det].p50 >= 30 within 2% for 1.5m',
      metric: 'fps',
      series: 'body det',
      stat: 'p50',
      operator: '>=',
      value: 30,
      unit: 'fps',
      withinPercent: 2,
      forMs: 90_000,
    });
  });

  it('means the same however it is typed', () => {
    const meaning = (text) => ({ ...parseCriterion(text), text: '' });
    for (const text of [
      'FPS>=30FPS Within 2 % FOR 60 S',
      'fps ≥ 30 hz for 1min within 2%',
      'fps ＞＝ ３０ within 2％ for 60s',
    ]) {
      expect(meaning(text)).to.eql(meaning('fps >= 30 within 2% for 60s'));
    }
    expect(meaning('temp < 85℃')).to.eql(meaning('temp < 85'));
    expect(parseCriterion('延迟.max < 3').metric).to.equal('延迟');
  });

  it('converts to the unit of the samples', () => {
    const texts = [
      'latency < 0.04s',
      'latency < 500µs',
      'cpu_freq > 1.5GHz',
      'job_rss < 2GB',
      'infer < 40ms',
    ];
    expect(texts.map((text) => parseCriterion(text).value)).to.eql([40, 0.5, 1500, 2048, 40]);
  });

  it('widens the bound by `within`, in the lenient direction', () => {
    const limits = (text) => Object.values(limitsOf(parseCriterion(text)));
    expect(limits('fps >= 30 within 2%')).to.eql([29.4, Infinity]);
    expect(limits('x < -10 within 10%')).to.eql([-Infinity, -9]);
    expect(limits('fps == 30 within 10%')).to.eql([27, 33]);
  });

  for (const [text, cause] of Object.entries({
    'fps.maen > 3': 'Did you mean "mean"',
    'fps.p99.5 > 3': 'no statistic "p99.5"',
    'latency < 40 parsecs': 'no unit "parsecs"',
    'fps > 30ms': 'measured in fps',
    'load < 2s': 'cannot convert',
    'fps.count > 3fps': 'count has no unit',
    'fps > 29,5': 'not a number',
    'fps >=': 'no value',
    'fps => 30': 'not one of',
    'fps 30': 'compares nothing',
    '20 < fps < 40': 'not the name',
    'fps > 30 and temp < 80': 'not a number',
    'fps > 30 for 60': 'takes a duration',
    'fps > 30 for 0s': 'above 0',
    'fps > 30 for 1s for 2s': 'twice',
    'fps > 30 within 2': 'percentage',
    'fps > 30 within 100%': 'below 100',
    'fps != 30 within 2%': 'does not go',
    'frame > 3': 'judged as fps',
    [`fps > ${'9'.repeat(1e6)}`]: 'longer than',
  })) {
    it(`refuses "${text.slice(0, 30)}"`, () => {
      expect(() => parseCriterion(text, {}))
        .to.throw(MossError, cause)
        .with.property('exitCode', 2);
    });
  }

  it('is either understood or refused, whatever is typed', () => {
    const words = [
      ...STATS,
      'fps',
      'temp',
      '.',
      '[',
      ']',
      '>=',
      '<',
      '=',
      '!',
      '30',
      '-',
      'e99',
      'ms',
      '%',
      ' within ',
      ' for ',
      's',
      ' ',
    ];
    const noise = fc.array(fc.oneof(fc.constantFrom(...words), fc.string({ unit: 'binary', maxLength: 2 })), {
      maxLength: 3,
    });
    fc.assert(
      fc.property(fc.nat(45), fc.nat(4), noise, (at, cut, added) => {
        const whole = 'latency[a].p99 <= 40ms within 2% for 60s';
        try {
          const criterion = parseCriterion(whole.slice(0, at) + added.join('') + whole.slice(at + cut));
          expect(JSON.parse(JSON.stringify(criterion))).to.eql(criterion);
          expect(parseCriterion(criterion.text)).to.eql(criterion);
        } catch (error) {
          if (!(error instanceof MossError)) throw error;
        }
      }),
      { seed: 5, numRuns: 3000 },
    );
  });
});
