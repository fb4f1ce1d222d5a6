import { expect } from 'chai';
import { createParser } from '../../shared/parsers/parser.ts';
import { every, expectVerdict, judgeLog, readingsOf } from '../support/logs.ts';

const read = (...lines) => readingsOf('plain', ...lines).filter((reading) => !reading.startsWith('!'));
const judged = (criterion, log, parser: any = 'plain') => judgeLog(criterion, log, { parser });

describe("the plain parser, on a program's own print", () => {
  const SPELLINGS = {
    'FPS:9.8 \t AVG_FPS:9.9': 'fps=9.8',
    'avg fps 9.9, fps 9.8': 'fps=9.8',
    '120帧内平均帧率:\t 46.10 fps/s': 'fps=46.1',
    '当前帧率：２８.５': 'fps=28.5',
    '2026-01-05 10:00:01,123 INFO fps=27.3': 'fps=27.3',
    'Frame 120: 23.4 FPS': 'fps=23.4',
    '[INFO] approx. FPS: 21.55': 'fps=21.55',
    'Frame rate is 14.2': 'fps=14.2',
    'processing 17.3 frames/s': 'fps=17.3',
    'loop rate: 48.7 Hz': 'fps=48.7',
    'FPS: 27': 'fps=27',
    'target fps: 30, actual fps: 12.3': 'fps=12.3',
    'input fps: 30.05, out fps: 22.40': 'fps=22.4',
    '640x480 FPS: 18.2': 'fps=18.2',
    'cam0 fps: 12.5': 'fps[cam0]=12.5',
    'capture fps: 29.1 | detect fps: 11.2': 'fps[capture]=29.1 fps[detect]=11.2',
    'infer time = 12.5 ms': 'latency=12.5',
    'infer: 8300 us': 'latency=8.3',
    'Inference time: 0.045s': 'latency=45',
    'inference_time_ms=31.5': 'latency=31.5',
    'Inference took 41ms': 'latency=41',
    'Latency (ms): 7.25': 'latency=7.25',
    'once run use 23.4 ms': 'latency=23.4',
    'frame 7 took 1.5e1 ms': 'latency=15',
    '33.3 ms/frame': 'latency=33.3',
    '推理耗时：12.5毫秒': 'latency=12.5',
    '耗时 0.03 秒': 'latency=30',
    '预处理: 2ms 推理: 9ms 后处理: 1ms': 'preprocess=2 latency=9 postprocess=1',
    'FPS: 24.3 latency: 41.2 ms': 'fps=24.3 latency=41.2',
    'infer: 8 ms, total: 21 ms': 'latency=8 latency[total]=21',
    '1.1ms preprocess, 38.2ms inference, 2.0ms postprocess': 'preprocess=1.1 latency=38.2 postprocess=2',
  };
  it('reads the common spellings, in English and Chinese', () => {
    const found = Object.keys(SPELLINGS).map((line) => [line, read(line).join(' ')]);
    expect(Object.fromEntries(found)).to.eql(SPELLINGS);
  });

  it('takes no setting for a measurement, however often it is echoed', () => {
    const echoes = [
      'Opened camera at 30 FPS',
      'Frame rate set to 30.000 fps',
      'video/x-raw, framerate=(fraction)30/1',
      'video/x-raw, framerate=30/1',
      'output_fps: 30',
      'Stream #0:0: Video: h264, 1920x1080, 29.97 fps, 29.97 tbr',
      'camera: width=640 height=480 fps=30',
      '1280x720@60fps',
      'config: fps=12.5, latency=7.5ms',
      'Namespace(source=0, fps=12.5)',
      'fps: 30 (requested)',
      'Video FPS: 29.41',
      '设置帧率: 30',
      '目标帧率：25.5',
      'max latency: 200 ms allowed, timeout 5 s',
      'Model load time: 912.4 ms',
      '模型加载耗时 1.2 秒',
      'Total time: 12.3 s',
      'sample rate: 16000 Hz',
      'learning rate: 0.01',
      'time: 12:30:01',
      '    print(f"FPS: 29.5")',
    ];
    const taken = echoes.filter((line) => read(line, line, line).some((one) => !one.includes('.max')));
    expect(taken).to.eql([]);
  });

  it('believes a round figure only once its line comes again', () => {
    expect(read('FPS: 30')).to.eql([]);
    expect(read('fps: 30', 'fps: 12.5')).to.eql(['fps=12.5']);
    expect(read('FPS: 15', 'FPS: 30', 'FPS: 30')).to.eql(['fps=15', 'fps=30', 'fps=30']);
  });

  it('lets an average prove a mean and no more, and minds the last one', () => {
    const sinking = every(1, 1, 22, (index) => `Average FPS: ${30.5 - index * 0.4}`);
    expectVerdict(judged('fps > 20 for 20s', sinking), 'inconclusive', 'as averages');
    expectVerdict(judged('fps.mean > 20 for 20s', sinking), 'pass');
    expectVerdict(judged('fps.mean > 25 for 20s', sinking), 'fail');
    const times = every(1, 1, 22, 'avg latency: 12.5 ms');
    expectVerdict(judged('latency.p99 < 40 for 20s', times), 'inconclusive', 'as averages');
    const bounded = every(1, 1, 22, 'avg latency: 12.5 ms, max latency: 31 ms');
    expectVerdict(judged('latency.p99 < 40 for 20s', bounded), 'pass');
  });

  it('minds a printed maximum beside single times', () => {
    const log = every(1, 1, 22, 'latency: 12.5 ms, max latency: 91 ms');
    expectVerdict(judged('latency < 40 for 20s', log), 'fail', '91 ms');
  });

  it("does not let fast frames' rates hide the time that slow ones took", () => {
    const log = every(1, 0, 11).flatMap(([ms]) => [
      [ms, 'FPS: 1.1'],
      ...every(100, 0.01, 0.1, 'FPS: 100.1').map(([offset, line]) => [ms + offset, line]),
    ]);
    expect(judged('fps.mean > 25 for 10s', log).criteria[0].observed).to.be.within(9, 11);
  });

  it('asks for the unit of a time that may be in seconds', () => {
    const log = every(2, 1, 22, 'Inference time: 1.25');
    expectVerdict(judged('latency < 40ms for 20s', log), 'inconclusive', 'unit: s');
    const inSeconds = { name: 'plain', units: { latency: 's' } };
    expectVerdict(judged('latency < 40ms for 20s', log, inSeconds), 'fail', '1250 ms');
  });

  it('keeps up with lines that are made to be slow', () => {
    const parse = createParser({ name: 'plain' });
    const started = performance.now();
    for (const piece of ['fps ', '1', 'time: 1 ', '1.', ' ', '耗时']) parse(`fps ${piece.repeat(4000)}`);
    expect(performance.now() - started).to.be.below(2000);
  });
});
