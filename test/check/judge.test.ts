import { expect } from 'chai';
import { judge } from '../../host/check/judge/judge.ts';
import { liveFigures } from '../../host/check/judge/series/live.ts';
import {
  every,
  expectVerdict,
  ffmpegLine,
  gstLine,
  hzLines,
  judgeLog,
  observe,
  sensors,
  trosLine,
} from '../support/logs.ts';

const HOLD = 'fps >= 30 within 5% for 20s';
const steady = every(30, 1, 22);
const tros = (node, rate, from = 1, to = 22) => every(1, from, to, trosLine(node, rate));
const hz = (rate, window) => every(1, 1, 22).flatMap(([ms]) => hzLines(ms, rate, window));

describe('the judge', () => {
  describe('does not pass', () => {
    it('a 2 s stall inside a good mean, even where a burst catches up', () => {
      const burst = Array.from({ length: 60 }, () => [12_000, 'MOSS frame']);
      const log = [...every(30, 1, 10), ...burst, ...every(30, 12, 22)];
      expect(expectVerdict(judgeLog(HOLD, log), 'fail').criteria[0].observed).to.be.below(1);
      expectVerdict(judgeLog(HOLD, log, { maxGapMs: 5000 }), 'fail', 'worst 1s window');
      expectVerdict(judgeLog('fps.mean >= 29 for 20s', log), 'fail', 'no sample for 2s');
    });

    it('a 2 s stall that a tool reports by saying nothing', () => {
      expectVerdict(
        judgeLog(HOLD, [...tros('a', 30, 1, 10), ...tros('a', 30, 12, 22)], { parser: 'tros' }),
        'fail',
        'from 8s to 11s',
      );
      const ffmpeg = every(2, 1, 22, (_, seconds) => ffmpegLine(seconds * 30)).filter(
        ([ms]) => ms <= 9000 || ms >= 11_000,
      );
      expectVerdict(judgeLog(HOLD, ffmpeg, { parser: 'ffmpeg' }), 'fail', 'no sample for 2s');
    });

    it('a log that falls silent, at the end or at the start', () => {
      expectVerdict(judgeLog(HOLD, tros('a', 30, 1, 15), { parser: 'tros' }), 'fail', 'from 13s to 20s');
      expectVerdict(
        judgeLog(HOLD, [...tros('a', 30), ...tros('b', 30, 9)], { parser: 'tros' }),
        'fail',
        'fps[b] gave no sample for 8s',
      );
      expectVerdict(
        judgeLog(HOLD, [...tros('a', 30, 1, 30), ...tros('b', 30, 1, 3)], { parser: 'tros', warmupMs: 5000 }),
        'fail',
        'fps[b]',
      );
    });

    it('a stall in the last half second', () => {
      expectVerdict(judgeLog(HOLD, every(30, 1, 20.5)), 'fail', 'was 15');
    });

    it('a live process with no frames, and shows what it printed', () => {
      const { explanation } = expectVerdict(
        judgeLog(HOLD, every(1, 0, 30, 'waiting for \x1b[2Jthe camera')),
        'inconclusive',
        'no sample of fps',
      );
      expect(explanation.join()).to.contain('last printed:\n  waiting for the camera');
    });

    it('an early exit 0, whatever was printed', () => {
      const ending = { kind: 'exited', code: 0, atMs: 20_900 };
      expectVerdict(judgeLog(HOLD, steady, { ending }), 'fail', 'status 0 after 19.9s of the 20s');
      expectVerdict(judgeLog(HOLD, [], { ending }), 'fail', 'before the 20s interval began');
    });

    it('a configuration echo', () => {
      const log = every(1, 0, 30, '[cam-1] [WARN] [1.0] [cam]: output_fps: 30, at 30 FPS');
      expectVerdict(judgeLog(HOLD, log, { parser: 'tros' }), 'inconclusive');
    });

    it('a healthy encoder beside a slow, unready, twinned or dead detector', () => {
      const encoder = every(1, 1, 22, '[codec-1] [WARN] [1.0] [encoder]: Pub img fps [29.91]');
      const beside = (log, criterion = HOLD) => judgeLog(criterion, [...encoder, ...log], { parser: 'tros' });
      expectVerdict(beside(tros('det', 12)), 'fail', 'fps[det] was 12 (');
      expectVerdict(beside(tros('det', -1)), 'fail', 'fps[det] never reported');
      expectVerdict(
        beside(
          [...tros('det', 30), ...every(1, 1, 5, trosLine('det', 30, 'det-2'))],
          'fps[det] > 20 for 20s',
        ),
        'fail',
        'det@det-2',
      );
      expectVerdict(
        beside([[500, '[ERROR] [det-1]: process has died [pid 7, exit code -11].']]),
        'fail',
        'det-1 died',
      );
      expectVerdict(beside(tros('det', 12), 'fps[Encoder] >= 29 for 20s'), 'pass');
      expectVerdict(
        beside(tros('det', 12), 'fps[encodr] >= 29 for 20s'),
        'inconclusive',
        'Did you mean "encoder"',
      );
    });

    it('GStreamer while it drops frames', () => {
      const log = every(2, 1, 22, (index) =>
        gstLine(
          index === 9
            ? 'rendered: 60, dropped: 9, fps: 18.00, drop rate: 12.00'
            : 'rendered: 47, dropped: 0, current: 29.98, average: 30.24',
        ),
      );
      expectVerdict(judgeLog(HOLD, log, { parser: 'gstreamer' }), 'fail', 'was 18 (');
    });

    it('ffmpeg that fills its rate with copies', () => {
      const log = every(2, 1, 22, (_, seconds) => ffmpegLine(seconds * 30, `dup=${seconds * 10} drop=0 `));
      expectVerdict(judgeLog(HOLD, log, { parser: 'ffmpeg' }), 'fail', 'was 20 (');
    });

    it('two slow ffmpegs whose counts cross in one log', () => {
      const log = [10, 20].flatMap((rate) =>
        every(2, 1 + rate / 100, 22, (index) => ffmpegLine(100 + (index * rate) / 2)),
      );
      expect(judgeLog('fps.mean >= 30 for 20s', log, { parser: 'ffmpeg' }).reason).to.contain('went back');
    });

    it('a flattering rate beside slow frames, or frames dumped all at once', () => {
      expectVerdict(judgeLog(HOLD, every(12, 1, 22, 'MOSS frame fps=30')), 'fail', 'was 12 (');
      expectVerdict(judgeLog('fps >= 30', every(100_000, 1, 1.003)), 'inconclusive', 'flush');
    });

    it('values that were not numbers', () => {
      const log = every(30, 1, 22, (index) => `MOSS frame latency=${index === 99 ? 'inf' : 5}`);
      expectVerdict(judgeLog('latency < 40 for 20s', log), 'inconclusive', 'not plain numbers');
    });

    it('a measurement that was lost, stopped, or cut off by its time-out', () => {
      for (const kind of ['stopped', 'timeout', 'completed']) {
        expectVerdict(
          judgeLog(HOLD, steady, { ending: { kind, atMs: 15_000 } }),
          'inconclusive',
          'too early',
        );
      }
      const ending = { kind: 'lost', reason: 'The board rebooted.', atMs: 22_000 };
      expectVerdict(judgeLog(HOLD, steady, { ending }), 'inconclusive', 'rebooted');
    });

    it('no criterion at all', () => expectVerdict(judgeLog([], steady), 'inconclusive'));
  });

  it('passes an exact 30 FPS, whether told a frame or fifteen at a time', () => {
    expectVerdict(judgeLog('fps == 30 for 19.99s', steady), 'pass');
    expectVerdict(
      judgeLog(
        'fps == 30 for 19.8s',
        every(2, 1, 22, (_, seconds) => ffmpegLine(seconds * 30)),
        { parser: 'ffmpeg' },
      ),
      'pass',
    );
  });

  it('interpolates, so jitter costs a fraction of a frame', () => {
    const log = steady.map(([ms, line], index) => [ms + (index % 7), line]);
    expect(judgeLog(HOLD, log).criteria[0].observed).to.be.within(29.75, 29.99);
  });

  it('fails a near miss, with its true figure and the `within` form', () => {
    expectVerdict(judgeLog('fps >= 30 for 20s', every(29.7, 1, 22)), 'fail', '"fps >= 30 within 2% for 20s"');
    expect(judgeLog('fps >= 30 for 20s', every(29.9996, 1, 22)).criteria[0].observed).to.equal(29.9996);
    expect(judgeLog('fps >= 30 for 20s', every(12, 1, 22)).reason).to.not.contain('within');
  });

  it('judges every criterion over the longest `for`, after the warm-up, and nothing later', () => {
    const log = every(
      10,
      1,
      40,
      (_, seconds) => `MOSS metric q=${seconds < 3 || seconds > 23 ? 99 : seconds}`,
    );
    const { criteria } = judgeLog(['q < 10 for 1s', 'q.max < 50 for 20s'], log, { warmupMs: 2000 });
    expect(criteria.map(({ result, observed }) => [result, observed])).to.eql([
      ['fail', 23],
      ['pass', 23],
    ]);
    expectVerdict(judgeLog('q < 50 for 20s', log), 'fail', 'was 99');
  });

  it('computes each statistic, and says what a percentile was taken over', () => {
    const log = every(10, 0, 10, (index) => `MOSS frame latency=${100 - index}`);
    const stats = ['min', 'max', 'mean', 'p50', 'p90', 'p95', 'p99', 'last', 'count'];
    const observed = (metric) =>
      judgeLog(
        stats.map((stat) => `${metric}.${stat} > 0`),
        log,
      ).criteria.map((row) => row.observed);
    expect(observed('latency')).to.eql([1, 100, 50.5, 50, 90, 95, 99, 1, 100]);
    expect(observed('fps')).to.eql([10, 10, 10, 10, 10, 10, 10, 10, 100]);
    expect(
      judgeLog('latency.p99 < 50 for 20s', tros('a', 30), { parser: 'tros' }).criteria[0].reason,
    ).to.contain('p99 of 21 reports about 1s apart, not of single frames');
  });

  it('weighs a printed rate by the time that it covers', () => {
    const log = [
      [1000, trosLine('a', 30)],
      [10_000, trosLine('a', 10)],
    ];
    expect(judgeLog('fps.mean > 1', log, { parser: 'tros', maxGapMs: 10_000 }).criteria[0].observed).to.equal(
      12,
    );
  });

  describe('with a probe', () => {
    const probed = (probeLog, criteria: any = HOLD) =>
      judgeLog(criteria, every(30, 1, 22, 'MOSS frame latency=5'), { probe: 'ros2-hz', probeLog });

    it("takes the probe's metrics from it alone, and the others from the workload", () => {
      expect(
        probed(hz(12, 12), [HOLD, 'latency < 9']).criteria.map(({ source, result }) => [source, result]),
      ).to.eql([
        ['probe', 'fail'],
        ['workload', 'pass'],
      ]);
      expectVerdict(probed(hz(30, 30)), 'pass');
    });

    it('is inconclusive if it never speaks, and fails if it stops', () => {
      expectVerdict(probed([]), 'inconclusive', 'probe gave no sample');
      expectVerdict(probed(hz(30, 30).slice(0, 20)), 'fail', 'no sample for 11s');
    });

    it('names --window where a long average could hide a stall', () => {
      expectVerdict(probed(hz(30, 10_000)), 'inconclusive', '--window');
    });
  });

  describe('of a workload that runs to its end', () => {
    const endingAt = (atMs, more = {}) => ({ ending: { kind: 'exited', code: 0, atMs, ...more } });

    it('wants exit 0', () => {
      expectVerdict(judgeLog('fps > 29', steady, endingAt(22_000, { code: 3 })), 'fail', 'status 3');
      expectVerdict(
        judgeLog('fps > 29', steady, endingAt(22_000, { code: null, signal: 'SIGSEGV' })),
        'fail',
        'SIGSEGV',
      );
      expectVerdict(
        judgeLog('fps > 29', steady, endingAt(22_000, { kind: 'timeout' })),
        'fail',
        'had not ended',
      );
    });

    it('counts lines that were still in the pipe at its exit', () => {
      const log = [
        [5, 'MOSS metric q=1'],
        [12, 'MOSS metric q=99'],
      ];
      expectVerdict(judgeLog('q < 5', log, endingAt(10)), 'fail', 'was 99');
      expectVerdict(judgeLog('q > 0', log, endingAt(4)), 'pass');
    });

    it('allows a moment to shut down, and no more', () => {
      expectVerdict(judgeLog('fps > 29', steady, endingAt(23_000)), 'pass');
      expectVerdict(judgeLog('fps > 29', steady, endingAt(30_000)), 'fail');
    });

    it('proves nothing where its reports stopped long before it did', () => {
      expectVerdict(judgeLog('fps > 29', tros('a', 30), { parser: 'tros', ...endingAt(22_000) }), 'pass');
      expectVerdict(
        judgeLog('fps > 29', tros('a', 30), { parser: 'tros', ...endingAt(60_000) }),
        'inconclusive',
        'no sample for 39s',
      );
    });

    it('reads a summary, and the sensors of the whole run before it', () => {
      const log = [
        [
          60_000,
          '[I] Latency: min = 23.1 ms, max = 45.9 ms, mean = 24.0 ms, median = 24.0 ms, percentile(99%) = 25.2 ms',
        ],
      ];
      const criteria = [
        'latency.p99 < 30',
        'latency.mean < 30',
        'latency < 30',
        'latency.p95 < 30',
        'temp.max < 85',
      ];
      const board = sensors(60, { temp: (seconds) => (seconds === 20 ? 90 : 50) });
      const judged = judgeLog(criteria, log, { parser: 'trtexec', board, warmupMs: 2000 });
      expect(judged.criteria.map(({ observed }) => observed)).to.eql([25.2, 24, 45.9, null, 90]);
      expect(judged.criteria[3].reason).to.contain('summary has no p95');
    });

    it('takes no maximum from a mean, and refuses to time a summary', () => {
      const log = [[900, 'Average    latency    is: 5.25 ms']];
      expectVerdict(judgeLog('latency.max < 9', log, { parser: 'hrt-model-exec' }), 'inconclusive');
      expect(() => observe('fps > 9 for 5s', log, { parser: 'hrt-model-exec' })).to.throw('summary');
    });
  });

  it('takes a missing or failing sensor for unknown, never for 0', () => {
    expectVerdict(judgeLog(['bpu < 90', HOLD], steady), 'inconclusive', 'no reading of bpu');
    expectVerdict(
      judgeLog(['temp < 90', HOLD], steady, { board: sensors(5, { temp: () => 40 }) }),
      'inconclusive',
      'sensor',
    );
  });

  it('lets a failure outrank what is unknown', () => {
    expectVerdict(judgeLog(['bpu < 90', HOLD], every(12, 1, 22)), 'fail');
  });

  it('names the parser for a format that it recognises', () => {
    expect(judgeLog(HOLD, tros('a', 30)).explanation.at(-1)).to.contain('"parser: tros"');
  });

  it('explains a failure by when it was worst, and what the board did then', () => {
    const hot = (seconds) => seconds >= 10 && seconds < 14;
    const board = sensors(22, {
      temp: (s) => (hot(s) ? 96 : 70),
      cpu_freq: (s) => (hot(s) ? 600 : 1500),
      throttled: (s) => Number(hot(s)),
      cpu: () => 40,
    });
    const log = [...every(30, 1, 11), ...every(10, 11, 12), ...every(30, 12, 22)];
    expect(judgeLog(HOLD, log, { board }).explanation).to.eql([
      `"${HOLD}" did worst from 10s to 11s. The board then: temp 96 °C (usually 70 °C), cpu_freq 600 MHz (usually 1500 MHz), ` +
        'throttled, cpu 40%. The board was throttling: look at its cooling and its power supply.',
    ]);
  });

  it('tells a busy board from a busy workload, once for criteria that fail together', () => {
    const explained = (cpu, own) =>
      judgeLog([HOLD, 'fps.mean > 29'], every(10, 1, 22), {
        board: sensors(22, { cpu: () => cpu, job_cpu: () => own }),
      }).explanation;
    expect(explained(99, 3)).to.have.length(1);
    expect(explained(99, 3)[0]).to.contain('by other programs').and.contain('mostly waiting');
    expect(explained(30, 99)[0]).to.contain('single thread');
  });

  it('shows live figures, and none for a metric that has fallen silent', () => {
    const live = (seconds) => {
      const { rules, timeline } = observe([HOLD, 'fps.mean > 1', 'temp < 80'], every(25, 0, 5), {
        board: sensors(seconds, { temp: () => 41 }),
      });
      return liveFigures(rules, timeline).map(({ metric, value }) => `${metric} ${value.toFixed(1)}`);
    };
    expect(live(5)).to.eql(['fps 25.0', 'temp 41.0']);
    expect(live(9)).to.eql(['temp 41.0']);
  });

  it('finds one lost frame in 8 hours, and no other fault', () => {
    const input = observe(['fps >= 30 for 8h', 'fps.p50 >= 30', 'fps.max <= 30'], [[0, 'MOSS frame']]);
    for (let frame = 1; frame <= 8 * 3600 * 30; frame++) {
      if (frame !== 800_000)
        input.timeline.add({
          timeMs: (frame * 1000) / 30,
          source: 'workload',
          metric: 'frame',
          series: '',
          value: 1,
        });
    }
    expect(judge(input).criteria.map(({ result, observed }) => `${result} ${observed}`)).to.eql([
      'fail 29',
      'pass 30',
      'pass 30',
    ]);
  });
});
