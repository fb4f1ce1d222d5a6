import { expect } from 'chai';
import fc from 'fast-check';
import { forecast } from '../../board-agent/jobs/forecast.ts';
import { LineSplitter } from '../../board-agent/jobs/lines.ts';
import { figuresOf } from '../../host/check/judge/statistics.ts';
import { watchBounds } from '../../host/check/judge/early.ts';
import { Timeline } from '../../host/check/judge/series/series.ts';
import { PARSER_NAMES } from '../../shared/parsers/parser.ts';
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

const frames = every(30, 1, 22, 'MOSS frame latency=5');
const detector = every(1, 1, 22, trosLine('det', 30));
const hz = every(1, 1, 22).flatMap(([ms]) => hzLines(ms, 30, 30));
const at = (ms, ...lines) => lines.map((line) => [ms, line]);
const delay = (ms, mean, min, max, window) =>
  at(ms, `average delay: ${mean}`, `\tmin: ${min}s max: ${max}s std dev: 0.01s window: ${window}`);

/** A healthy 30 FPS in each parser's words, and a criterion that it meets. */
const HEALTHY = {
  moss: [frames],
  tros: [detector],
  'ros2-hz': [hz],
  'ros2-delay': [
    every(1, 1, 22).flatMap(([ms]) => delay(ms, 0.014, 0.013, 0.02, 60)),
    'latency < 40 for 20s',
  ],
  'hrt-model-exec': [at(20_000, 'Frame      rate       is: 30.0 FPS'), 'fps >= 29'],
  gstreamer: [every(2, 1, 22, gstLine('rendered: 47, dropped: 0, current: 29.98, average: 30.24'))],
  ffmpeg: [every(2, 1, 22, (_, seconds) => ffmpegLine(seconds * 30))],
  v4l2: [every(1, 1, 22, `${'<'.repeat(30)} 30.00 fps`)],
  ultralytics: [every(30, 1, 22, '0: 480x640 2 persons, 8.2ms')],
  deepstream: [every(0.2, 1, 26, '**PERF:  30.00 (30.00)')],
  trtexec: [at(20_000, '[I] Throughput: 30.5 qps'), 'fps >= 29'],
  rpicam: [every(30, 1, 22, '#42 (30.00 fps) exp 33000.00 ag 4.00 dg 1.00')],
  rknn: [every(30, 1, 22, '   0: Elapse Time = 25.00ms, FPS = 40.00')],
  ncnn: [at(20_000, '  squeezenet  min =   21.20  max =   22.90  avg =   21.80'), 'latency < 40'],
  tflite: [at(20_000, 'count=1 curr=90000', 'count=1 curr=20000'), 'latency < 40'],
  'jetson-inference': [every(30, 1, 22, '[TRT]    Total         CPU  21.58000ms  CUDA  20.61000ms')],
  cyclictest: [at(20_000, 'T: 0 (9) P: 0 I:1000 C: 282 Min: 19 Act: 46 Avg: 55 Max: 84'), 'latency < 40'],
  jsonl: [every(30, 1, 22, (frame) => `{"frame": ${frame}}`)],
  plain: [every(1, 1, 22, 'FPS: 29.9')],
};
function beside(parser, lines) {
  const [log, criterion = 'fps >= 29 for 20s'] = HEALTHY[parser];
  return judgeLog(criterion, [...log, ...lines], { parser });
}

describe('evidence that moss cannot use', () => {
  const long = 'x '.repeat(3000);
  const LINES = [
    ['MOSS frame latency=1798722146000', 'inconclusive', '1798722146000 ms'],
    ['MOSS frame latency=-900', 'inconclusive', '-900 ms'],
    ['MOSS frame latency=2.5 s', 'fail', '2500 ms'],
    ['MOSS frame latency=90000us', 'fail', '90 ms'],
    ['MOSS frame latency=900 us', 'pass'],
    ['MOSS frame latency=9 min=1', 'pass'],
    ['MOSS metric a=1,latency=900', 'fail', '900 ms'],
    ['MOSS metric a=1;latency=900', 'fail', '900 ms'],
    ['MOSS frame: latency=900', 'fail', '900 ms'],
    ['[echo-2] MOSS frame series=sonar latency=900', 'fail', 'latency[sonar] was 900'],
    ['[INFO] [1.0] [print]: MOSS frame latency=900', 'fail', '900 ms'],
    ['12:00 INFO echo MOSS frame latency=900', 'fail', '900 ms'],
    ['echo MOSS frame latency=900', 'pass'],
    ['MOSS frame latency=12,500', 'inconclusive', '"12,500"'],
    ['MOSS frame latency: 900', 'inconclusive', '"latency: 900"'],
    ['MOSS metric det.latency=900', 'inconclusive', 'det.latency=900'],
    ['{"log":"MOSS frame latency=900"}', 'inconclusive', 'latency=900'],
    ['loadingMOSS frame latency=900', 'inconclusive', 'latency=900'],
    ['[det] latency: 900 ms', 'inconclusive', '"[det] latency: 900 ms"'],
    [`MOSS frame ${long}latency=900`, 'inconclusive', '4096 characters'],
    [`MOSS frame latency=5 ${long}`, 'pass'],
    [`${long} MOSS frame latency=900`, 'fail', '900 ms'],
    ['    print("MOSS frame latency=900")', 'pass'],
  ];
  for (const [line, verdict, reason] of LINES) {
    it(`${verdict}: ${line.replace(long, '… ')}`, () => {
      const [split] = new LineSplitter().push(Buffer.from(`${line}\n`));
      expectVerdict(
        judgeLog('latency.max < 40ms', [...at(1, 'MOSS frame latency=5'), ...at(2, split)]),
        verdict,
        reason,
      );
    });
  }

  it('counts before the first good sample too, unless a warm-up excuses it', () => {
    const log = [...at(500, 'MOSS metric latency=-900'), ...frames];
    expectVerdict(judgeLog('latency < 40 for 9s', log), 'inconclusive', '-900');
    expectVerdict(judgeLog('latency < 40 for 9s', log, { warmupMs: 1000 }), 'pass');
    expectVerdict(judgeLog('fps > 29 for 9s', log), 'pass');
  });

  it('is found beside an own pattern, which reads whole numbers and their units', () => {
    const judged = (line, latency = 'took (\\d+)ms') =>
      judgeLog('latency < 40.5', [...at(1, 'took 5ms'), ...at(2, line)], {
        parser: { metrics: { latency } },
      });
    expectVerdict(judged('took -900ms'), 'inconclusive', '-900');
    expectVerdict(judged('took nanms'), 'inconclusive', 'nan');
    expectVerdict(judged('took 90.5ms'), 'fail', '90.5');
    expectVerdict(judged('took 2 s'), 'fail', '2000');
    expectVerdict(judged('took 40.9ms', 'took (\\d+)'), 'fail', '40.9');
    expectVerdict(judged('took 2.5 s', 'took ([\\d.]+)'), 'fail', '2500');
    expectVerdict(judged('took -9ms', '(\\d+)ms'), 'inconclusive', '-9');
    expectVerdict(judged('cam91 took 1ms', 'cam\\d+ took (\\d+)|took (\\d+)'), 'pass');
    expectVerdict(judged('total latency: 900.5 ms, and it took long'), 'pass');
  });

  it('keeps two streams apart whose names differ late, or after a space', () => {
    for (const stem of ['c'.repeat(200), 'cam ']) {
      const log = [1, 2].flatMap((n) => every(15, 1 + n / 30, 22, `MOSS frame series="${stem}${n}"`));
      expectVerdict(judgeLog('fps.mean >= 25 for 20s', log), 'fail', 'was 1');
    }
  });

  it('reads a node that spells its rate otherwise', () => {
    const gesture = every(1, 1, 22, '[g-5] [WARN] [1770000000.0] [gesture]: Pub smart fps 11.80');
    expectVerdict(beside('tros', gesture), 'fail', 'fps[gesture] was 11.8');
  });

  it('names an unread line that would break the bound, in every parser, and minds no chatter', () => {
    expect(Object.keys(HEALTHY)).to.eql(PARSER_NAMES);
    const chatter = [
      'Opened camera at 15 FPS',
      'Frame rate set to 7.500 fps',
      '[cam-1] [WARN] [1.0] [mipi_cam]: width: 640, fps: 15',
      'Video fps: 23.976',
      '/GstRTSPSrc:src: latency = 2000',
      'Retrying, delay 500 ms',
      'display FPS: 29.9, latency: 3.5 ms',
      '[INFO] [loader-2]: process has finished cleanly [pid 9]',
      "[INFO] [cam-1]: sending signal 'SIGINT' to process[cam-1]",
      "[ERROR] [cam-1]: process has died [pid 7, exit code -2, cmd 'x'].",
    ].map((line, index) => [5000 + index, line]);
    const echoes = every(1, 1, 22, '[codec-1] [WARN] [1.0] [encoder]: output_fps: 15');
    const line = '[track-4] tracking FPS: 11.80, latency: 85.2 ms';
    for (const parser of PARSER_NAMES) {
      expectVerdict(beside(parser, [...chatter, ...echoes]), 'pass');
      expectVerdict(beside(parser, at(5000, line)), 'inconclusive', line);
    }
    expectVerdict(beside('tros', every(1, 1, 22, 'Tracker FPS: 12')), 'inconclusive', 'Tracker FPS: 12');
    const jitter = every(30, 1, 22, (index) => `FPS: ${index % 9 === 0 ? 21.5 : 30.2}`);
    expectVerdict(beside('moss', jitter), 'pass');
  });

  it('gives an acceptance command no figures that unread lines contradict, and no maximum from spot looks', () => {
    const figures = (lines) => {
      const { rules, timeline } = observe('fps > 1 for 20s', [...detector, ...lines], { parser: 'tros' });
      return figuresOf(rules, timeline, { startMs: 1000, endMs: 21_000 });
    };
    expect(figures([]).fps.min).to.equal(30);
    expect(figures([]).latency).to.include({ mean: 41 }).and.not.have.property('max');
    expect(figures(at(5000, 'tracking FPS: 11.80')).fps.problem).to.contain('11.8');
  });

  it('fails a launch with a dead node, whatever reads its figures', () => {
    const DEATHS = [
      ["[ERROR] [planner-3]: process has died [pid 208, exit code -11, cmd 'x']."],
      ['\x1b[31m[planner-3] process has died [pid 208, exit code -11, cmd /x __name:=planner].'],
      ['====REQUIRED process [planner-3] has died!', 'process has died [pid 208, exit code -11, cmd /x].'],
      ['ERROR: cannot launch node of type [nav/planner-3]: Cannot locate node of type [planner-3]'],
    ];
    const board = sensors(22, { temp: () => 40 });
    for (const death of DEATHS.map((lines) => at(4000, ...lines))) {
      for (const parser of PARSER_NAMES) expectVerdict(beside(parser, death), 'fail', 'planner-3 died');
      const probed = { parser: 'tros', probe: 'ros2-hz', probeLog: hz };
      expectVerdict(judgeLog('fps >= 29 for 20s', death, probed), 'fail', 'planner-3 died');
      expectVerdict(judgeLog('temp < 80 for 20s', death, { board }), 'fail', 'planner-3 died');
    }
    const done = at(4000, '====REQUIRED process [test-3] has died!', 'process has finished cleanly');
    expectVerdict(beside('moss', done), 'pass');
  });

  it('takes nothing from a sensor that leaves its range', () => {
    const board = sensors(9, {
      npu: (seconds) => (seconds === 3 ? 6667 : 0),
      temp: () => -273,
      job_cpu: () => 350,
    });
    for (const criterion of ['npu.mean >= 30', 'npu.max < 90', 'temp < 85'])
      expectVerdict(judgeLog(`${criterion} for 8s`, [], { board }), 'inconclusive', 'outside its range');
    expectVerdict(judgeLog('job_cpu < 400 for 8s', [], { board }), 'pass');
  });

  it('says that the stamps are wrong where a delay is decades', () => {
    const log = every(1, 1, 22, 'average delay: 1770000000.500');
    expectVerdict(
      judgeLog('latency < 40 for 9s', log, { parser: 'ros2-delay' }),
      'inconclusive',
      'stamps are wrong',
    );
  });

  it('never turns a verdict into PASS, and never leaves one standing', () => {
    const bad = fc.oneof(
      fc.constantFrom('nan', '-inf', 'inf', '1e999', '0x10', '1.2.3', '1e15'),
      fc.integer({ min: 2, max: 1e9 }).map((n) => `-${n}`),
    );
    const WORDS: any[] = [
      ['moss', 'latency', (value) => `MOSS metric latency=${value}`],
      ['moss', 'fps', (value) => `MOSS metric fps=${value}`],
      [{ metrics: { latency: 'took (\\S+)' } }, 'latency', (value) => `took ${value}`],
      ['tros', 'fps', (value) => `[d-1] [WARN] [1.0] [d]: Smart fps: ${value}`],
      ['tros', 'latency', (value) => `[d-1] [WARN] [1.0] [d]: Smart fps: 30, infer time ms: ${value}`],
      ['ros2-delay', 'latency', (value) => `average delay: ${value}`],
      ['gstreamer', 'fps', (value) => gstLine(`rendered: 4, dropped: 0, current: ${value}, average: 3`)],
      ['deepstream', 'fps', (value) => `**PERF:  ${value} (30.00)`],
      ['ultralytics', 'latency', (value) => `0: 480x640 2 persons, ${value}ms`],
    ];
    const seen = new Set();
    fc.assert(
      fc.property(
        fc.constantFrom(...WORDS),
        fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 5 }),
        fc.constantFrom('', '.min', '.max', '.mean', '.p90', '.last', '.count'),
        fc.constantFrom('< 40', '>= 20', '== 30', '!= 30'),
        bad,
        fc.integer({ min: 1001, max: 8000 }),
        ([parser, metric, print], values, stat, bound, value, ms) => {
          const log = every(1, 1, 10, (index) => print(values[index % values.length]));
          const criterion = `${metric}${stat} ${bound} for 8s`;
          seen.add(judgeLog(criterion, log, { parser }).verdict);
          expect(judgeLog(criterion, [...log, [ms, print(value)]], { parser }).verdict).to.not.equal('pass');
        },
      ),
      { seed: 21, numRuns: 1000 },
    );
    expect([...seen]).to.have.members(['pass', 'fail', 'inconclusive']);
  });
});

describe('a figure proves no more than it is', () => {
  const delayed = (criterion, log, more = {}) => judgeLog(criterion, log, { parser: 'ros2-delay', ...more });

  it('ros2-delay: the maximum is judged, and an average alone proves only a mean', () => {
    const spiky = delay(1000, 0.014, 0.013, 0.124, 30);
    for (const stat of ['', '.max']) expectVerdict(delayed(`latency${stat} < 40ms`, spiky), 'fail', '124 ms');
    expectVerdict(delayed('delay.p99 < 40ms', spiky), 'inconclusive', '13 to 124 ms');
    expect(expectVerdict(delayed('latency.p99 < 125ms', spiky), 'pass').criteria[0].reason).to.contain(
      'bounds the p99',
    );
    expectVerdict(delayed('latency.mean < 40ms', spiky), 'pass');
    const alone = at(1000, 'average delay: 0.014');
    for (const stat of ['', '.max', '.p50'])
      expectVerdict(delayed(`latency${stat} < 40`, alone), 'inconclusive', 'latency.mean');
    expectVerdict(delayed('latency.max < 10', alone), 'fail');
    expectVerdict(delayed('latency < 40', delay(1000, 0.014, -0.2, 0.02, 30)), 'inconclusive', '-200 ms');
  });

  it('ros2-delay: a script gets no maximum in place of a percentile that the log only bounds', () => {
    const log = every(1, 1, 11).flatMap(([ms]) => delay(ms, 0.014, 0.001, 0.124, 30));
    const { rules, timeline } = observe('latency.mean < 40 for 5s', log, { parser: 'ros2-delay' });
    const { latency } = figuresOf(rules, timeline, { startMs: 1000, endMs: 6000 });
    expect(latency).to.include({ min: 1, mean: 14, max: 124 }).and.not.to.have.any.keys('p50', 'p99');
  });

  it("ros2-delay: a growing window hides no late delay, and blames no interval for the warm-up's", () => {
    const late = every(1, 1, 11).flatMap(([ms], index) => {
      const mean = index < 5 ? 0.01 : (0.05 + (index - 4) * 0.09) / (index + 1);
      return delay(ms, mean.toFixed(3), 0.01, 0.09, 30 * (index + 1));
    });
    expectVerdict(delayed('latency.mean < 40', late), 'fail', 'was 50 ms');
    const cold = every(1, 1, 11).flatMap(([ms], index) => delay(ms, 0.02, 0.01, 0.9, 30 * (index + 1)));
    expectVerdict(delayed('latency < 40', cold, { warmupMs: 2000 }), 'inconclusive', 'warm-up');
  });

  it('ros2-hz: a window much shorter than a second shows no stall in the rest of it', () => {
    const log = every(1, 1, 22).flatMap(([ms]) => hzLines(ms, 200, 30));
    expectVerdict(judgeLog('fps > 150 for 20s', log, { parser: 'ros2-hz' }), 'inconclusive', '--window');
    expectVerdict(judgeLog('fps.mean > 150 for 20s', log, { parser: 'ros2-hz' }), 'pass');
  });

  it('hrt-model-exec: the running lines give the maximum, for the frames that they cover', () => {
    const judged = (criterion, max, count = 200) =>
      judgeLog(
        criterion,
        at(
          900,
          `Frame count: 200,  Thread Average: 11.21 ms,  thread max latency: ${max} ms,  thread min latency: 9.0 ms,  FPS: 88.1`,
          `  Frame count   is: ${count}`,
          '  Frame totally latency is: 2242.0 ms',
          '  Average    latency    is: 11.21 ms',
        ),
        { parser: 'hrt-model-exec' },
      );
    expectVerdict(judged('latency < 20ms', 48.7), 'fail', '48.7 ms');
    expectVerdict(judged('latency.mean < 20ms', 48.7), 'pass');
    expectVerdict(judged('latency < 20ms', 18.7), 'pass');
    expectVerdict(judged('latency < 20ms', 18.7, 300), 'inconclusive', 'all frames');
  });

  it('tros: one frame a second can break a bound on every frame, and cannot keep it', () => {
    const judged = (criterion) => judgeLog(`${criterion} for 20s`, detector, { parser: 'tros' });
    expectVerdict(judged('latency < 50'), 'inconclusive', 'one frame in each report');
    expectVerdict(judged('latency < 40'), 'fail', '41 ms');
    expectVerdict(judged('latency.mean < 50'), 'pass');
  });

  it('ultralytics: a frame waits for its whole batch', () => {
    const batch = [0, 1, 2, 3, 4, 5].map((stream) => `${stream}: 736x1280 2 cars, 12.5ms`);
    const speed =
      'Speed: 2.0ms preprocess, 12.5ms inference, 1.0ms postprocess per image at shape (6, 3, 736, 1280)';
    const observed = (criteria, lines) =>
      judgeLog(
        criteria,
        every(10, 1, 9).flatMap(([ms]) => at(ms, ...lines)),
        { parser: 'ultralytics' },
      ).criteria.map((row) => row.observed);
    expect(observed(['latency.min > 1', 'latency.max > 1', 'fps > 1'], batch)).to.eql([75, 75, 10]);
    expect(observed(['latency.mean > 1', 'preprocess < 99'], [...batch, speed])).to.eql([75, 12]);
  });
});

describe("a series' own period", () => {
  const codec = (rate) => `[codec-2] [WARN] [1.0] [hobot_codec_encoder_1a]: Pub img fps [${rate}]`;
  const reports = (to, later = 30.03) => every(0.2, 3, to, (index) => codec(index === 0 ? 17.5 : later));
  const launch = (log, length = '20s') =>
    judgeLog(`fps >= 29 for ${length}`, [...detector, ...log], { parser: 'tros' });

  function breaksEarly({ rules, samples, startMs }) {
    const timeline = new Timeline();
    const isBroken = watchBounds(rules, timeline);
    return samples.some((sample) => {
      timeline.add(sample);
      return isBroken(startMs);
    });
  }

  it('is 5 s for the tros codec, whose first figure includes its wait for the camera', () => {
    expectVerdict(launch(reports(23)), 'pass');
    expectVerdict(launch(reports(23), '8s'), 'pass');
    expect(
      breaksEarly(observe('fps >= 29 for 20s', [...detector, ...reports(23)], { parser: 'tros' })),
    ).to.equal(false);
    expectVerdict(launch(reports(23), '4s'), 'inconclusive', 'first rate');
    expectVerdict(launch(reports(23, 17.5)), 'fail', '17.5');
    expectVerdict(launch(reports(13)), 'fail', 'no sample for 13s');
    expectVerdict(launch(every(1, 1, 16, codec(30))), 'fail', 'no sample for 6s');
  });

  it('is learnt for an own pattern, where no stall can lengthen it', () => {
    const parser = { metrics: { fps: '平均帧率:\\s+([\\d.]+)' } };
    const log = (...seconds) => seconds.map((time) => [time * 1000, '120帧内平均帧率:\t 46.10 fps/s']);
    const steady = log(1, 3.6, 6.2, 8.8, 11.4);
    expectVerdict(judgeLog('fps > 40 for 12s', steady, { parser }), 'pass', 'held');
    expect(
      breaksEarly(observe('fps > 40 for 12s', steady, { parser, board: sensors(13, { cpu: () => 5 }) })),
    ).to.equal(false);
    expectVerdict(
      judgeLog('fps > 40 for 12s', log(1, 6.2, 8.8, 11.4), { parser }),
      'fail',
      'no sample for 5.2s',
    );
    expectVerdict(judgeLog('fps > 40 for 12s', log(1, 10), { parser }), 'inconclusive', 'maxGap');
    expectVerdict(judgeLog('fps > 40 for 12s', steady, { parser, maxGapMs: 2000 }), 'fail', 'maxGap');
    expectVerdict(
      judgeLog('latency < 40 for 12s', every(1 / 3, 1, 22, 'MOSS frame latency=5')),
      'fail',
      'no sample for 3s',
    );
  });
});

describe('the forecast of samples', () => {
  function feed(hours, bytesAt) {
    const check = forecast(hours * 3_600_000, 512 * 2 ** 20);
    for (let ms = 0; ms < 8000; ms += 500) check(bytesAt(ms), ms);
  }

  it('refuses within seconds a length that they would not last, and not for a burst at the start', () => {
    expect(() => feed(168, (ms) => 2.4 * ms)).to.throw('after about 62h');
    expect(() => feed(60, (ms) => 2.4 * ms + (ms > 0 ? 1e6 : 0))).to.not.throw();
  });
});
