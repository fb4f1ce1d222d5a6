import { expect } from 'chai';
import { parseCheck, rulesOf } from '../../host/check/definition/check.ts';
import { LOCALLY, userWith } from '../support/checks.ts';
import { every, expectVerdict, judgeLog, sensors, trosLine } from '../support/logs.ts';

const checkOf = (metrics, criterion) => parseCheck({ run: 'x', metrics, expect: [criterion] }, '.');
function judged(metrics, criterion, line) {
  const { parser } = rulesOf(checkOf(metrics, criterion));
  return judgeLog(criterion, every(10, 0, 2, line), { parser });
}
const pattern = 'delay: ([\\d.]+)';

describe('units of own metrics', () => {
  it('holds on the board, for a process, the after command and a result file', async () => {
    const user = userWith({
      run: undefined,
      processes: { a: { run: 'echo "MOSS metric a_delay=0.009"', parser: 'moss' } },
      after: `echo "MOSS metric b_delay=0.009"; echo '{"c": 0.009}' > r.json`,
      metrics: { a_delay: { unit: 's' }, b_delay: { unit: 's' } },
      results: { file: 'r.json', metrics: { c: { key: 'c', unit: 's' } } },
      expect: ['a_delay < 1ms', 'b_delay < 1ms', 'c < 1ms'],
    });
    const { value, all } = await user.json(LOCALLY);
    const rows = value.criteria.map(({ result, observed, unit }) => `${result} ${observed} ${unit}`);
    expect(rows, all).to.eql(['fail 9 ms', 'fail 9 ms', 'fail 0.009 s']);
  });

  it('converts between the printed unit and that of the bound', () => {
    for (const name of ['e2e', 'e2e_delay']) {
      const metrics = { [name]: { pattern, unit: 'seconds' } };
      expectVerdict(judged(metrics, `${name} < 1ms`, 'delay: 0.009'), 'fail');
      expectVerdict(judged(metrics, `${name} == 9000us`, 'delay: 0.009'), 'pass');
      expectVerdict(judged(metrics, `${name} == 0.009s`, 'delay: 9 ms'), 'pass');
    }
    expectVerdict(judged({ heap: { unit: 'KB' } }, 'heap == 2MB', 'MOSS metric heap=2048'), 'pass');
  });

  it('takes a unit from the end of a name', () => {
    for (const bound of ['20000', '20000us', '20ms']) {
      expectVerdict(judged({}, `p99_us < ${bound}`, 'MOSS metric p99_us=19000'), 'pass');
      expectVerdict(judged({}, `p99_us < ${bound}`, 'MOSS metric p99_us=21000'), 'fail');
    }
  });

  it('does not pass what may be seconds as ms', () => {
    expectVerdict(
      judged({ e2e_delay: pattern }, 'e2e_delay < 1ms', 'delay: 0.009'),
      'inconclusive',
      '"unit: s"',
    );
    expectVerdict(judged({ e2e: pattern }, 'e2e < 40ms', 'delay: 2.5 s'), 'inconclusive', '"unit: s"');
    expectVerdict(judged({ e2e_delay: pattern }, 'e2e_delay < 10ms', 'delay: 0.009'), 'pass');
    expectVerdict(judged({ e2e_delay: pattern }, 'e2e_delay < 1ms', 'delay: 0.009 ms'), 'pass');
    expectVerdict(judged({ e2e_delay: { pattern, unit: 'ms' } }, 'e2e_delay < 1ms', 'delay: 0.009'), 'pass');
    expectVerdict(judged({ e2e_delay: pattern }, 'e2e_delay < 40ms', 'delay: 12'), 'pass');
  });

  it('refuses a unit that does not fit', () => {
    const REFUSED = [
      [{ e2e: { pattern, unit: 's' } }, 'e2e < 1MB', 'measured in s, not in mb'],
      [{ latency: { pattern, unit: 'MB' } }, 'latency < 1ms', 'MB does not fit latency'],
      [{ e2e: { pattern, unit: 'parsec' } }, 'e2e < 1', 'There is no unit "parsec"'],
      [{ latency: { pattern, unit: 's' } }, 'latency < 40', '40 may be in s or in ms'],
      [{ e2e: pattern }, 'e2e < 2s', 'cannot convert s'],
      [{ e2e: {} }, 'e2e < 2', 'needs a pattern, a unit or both'],
    ] as const;
    for (const [metrics, criterion, words] of REFUSED)
      expect(() => checkOf(metrics, criterion)).to.throw(words);
  });
});

describe('stddev, p99.9 and slope', () => {
  const timed = (latency) => every(100, 0, 21, (index) => `MOSS frame latency=${latency(index)}`);
  const memory = (criterion, job_rss) => judgeLog(criterion, [], { board: sensors(61, { job_rss }) });

  it('p99.9 leaves out one sample in a thousand, and none of fewer', () => {
    const spikes = (count) => timed((index) => (index < count ? 90 : 5));
    expectVerdict(judgeLog('latency.p99.9 < 50ms for 20s', spikes(2)), 'pass');
    expectVerdict(judgeLog('latency.p99.9 < 50ms for 20s', spikes(3)), 'fail');
    expectVerdict(judgeLog('latency.p99.9 < 50ms for 5s', spikes(1)), 'fail', 'their highest');
  });

  it('stddev is the spread of single figures', () => {
    const log = timed((index) => (index % 2 ? 7 : 13));
    expectVerdict(judgeLog(['latency.stddev == 3ms within 1% for 20s', 'fps.stddev < 0.1'], log), 'pass');
    expectVerdict(judgeLog('latency.stddev < 2ms', log.slice(0, 1)), 'inconclusive', 'One sample');
  });

  it('neither comes from averages, nor p99.9 from one frame in each report', () => {
    const averages = every(1, 1, 22, 'average delay: 0.012');
    expectVerdict(judgeLog('delay.stddev < 2 for 20s', averages, { parser: 'ros2-delay' }), 'inconclusive');
    const spots = every(1, 1, 22, trosLine('det', 30));
    expectVerdict(judgeLog('latency.p99.9 < 50 for 20s', spots, { parser: 'tros' }), 'inconclusive');
  });

  it('a slope is per minute, and decides only beyond its noise', () => {
    const leak = memory('job_rss.slope < 1MB for 10s', (seconds) => 100 + seconds / 10);
    expect(leak.criteria[0]).to.include({ result: 'fail', observed: 6, unit: 'MB/min' });
    expectVerdict(
      memory('job_rss.slope <= 0MB/min for 10s', () => 100.1),
      'pass',
    );
    const noisy = (seconds) => 100 + (Math.round(seconds * 10) % 2);
    expectVerdict(memory('job_rss.slope < 1MB for 2s', noisy), 'inconclusive', 'Measure for longer');
    expectVerdict(memory('job_rss.slope < 1MB for 60s', noisy), 'pass');
  });
});
