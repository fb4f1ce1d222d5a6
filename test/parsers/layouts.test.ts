import { expect } from 'chai';
import { describeSuggestions, suggestPatterns } from '../../host/check/judge/suggest.ts';
import { every, expectVerdict, judgeLog, readingsOf } from '../support/logs.ts';

const read = (parser, text) => readingsOf(parser, ...text.split('\n')).join(' ');
const judged = (parser, criterion, text) =>
  judgeLog(
    criterion,
    text.split('\n').map((line, index) => [1000 + index, line]),
    { parser },
  );

describe("benchmark tools' logs", () => {
  it('rknn: leaves the warm-up out, and takes the mean rate from the times', () => {
    const log = `Warmup ...\n   0: Elapse Time = 90.00ms, FPS = 11.11\nBegin perf ...
   0: Elapse Time = 10.00ms, FPS = 100.00\n   1: Elapse Time = 40.00ms, FPS = 25.00\nAvg Time 25.00ms, Avg FPS = 40.000`;
    expect(read('rknn', log)).to.equal('latency=10 fps=100 latency=40 fps=25');
    expectVerdict(judged('rknn', ['fps.mean == 40', 'latency.mean == 25', 'latency <= 40'], log), 'pass');
    expectVerdict(judged('rknn', 'latency.max < 30', 'Avg Time 25.00ms, Avg FPS = 40.000'), 'inconclusive');
  });

  it('ncnn: a series for each model, whose maximum bounds a percentile', () => {
    const log = `loop_count = 4\n          squeezenet  min =   51.20  max =   52.90  avg =   51.80
               vgg16  min = 1051.20  max =11052.90  avg = 2051.80`;
    expectVerdict(
      judged('ncnn', ['latency[squeezenet].mean == 51.8', 'latency[squeezenet].p99 < 53'], log),
      'pass',
    );
    expectVerdict(judged('ncnn', 'latency[squeezenet].p99 < 52', log), 'inconclusive');
    expectVerdict(judged('ncnn', 'latency < 3s', log), 'fail', 'latency[vgg16] was 11053 ms');
  });

  it('tflite: the second line of statistics, in µs', () => {
    const log = `INFO: count=3 first=91000 curr=50800 min=50500 max=91000 avg=64100 std=19000
INFO: count=20 first=51000 curr=50800 min=50500 max=51900 avg=50910.5 std=60
INFO: Inference timings in us: Init: 855, First inference: 91000, Warmup (avg): 64100, Inference (avg): 50910.5
Timings (microseconds): count=20 first=1 curr=1 min=1 max=1 avg=1 std=0`;
    expect(read('tflite', log)).to.equal(
      'latency=50.91 latency.min=50.5 latency.max=51.9 latency.stddev=0.06',
    );
    expectVerdict(judged('tflite', ['latency < 52ms', 'latency.stddev < 100us'], log), 'pass');
    expectVerdict(judged('tflite', 'latency < 1s', log.split('\n')[0]), 'inconclusive');
  });

  it('jetson-inference: a frame for each report, and each network apart', () => {
    const report = (network) => `[TRT]    Timing Report ${network}
[TRT]    Network       CPU  31.08000ms  CUDA  29.98000ms\n[TRT]    Total         CPU  31.42000ms  CUDA  36.50000ms`;
    expect(read('jetson-inference', `${report('a.onnx')}\n${report('b.onnx')}`)).to.equal(
      'inference=31.08 frame=1 latency=36.5 inference[b.onnx]=31.08 frame[b.onnx]=1 latency[b.onnx]=36.5',
    );
  });

  it('cyclictest: the last running average is the mean, and the worst thread decides', () => {
    const line = (thread, cycles, mean, max) =>
      `T: ${thread} ( 9378) P:80 I:1000 C:${String(cycles).padStart(7)} Min:      9 Act:   12 Avg:${String(mean).padStart(5)} Max:${String(max).padStart(8)}`;
    const log = [
      line(0, 10, 70, 90),
      line(1, 7, 11, 20),
      `\x1b[4A${line(0, 900, 15, 90)}`,
      line(1, 600, 12, 140),
    ].join('\n');
    expectVerdict(judged('cyclictest', ['latency[0].mean == 15us', 'latency[0].max < 100us'], log), 'pass');
    expectVerdict(judged('cyclictest', 'latency.max < 100us', log), 'fail', 'latency[1] was 0.14 ms');
    const histogram =
      '# Min Latencies: 00006 00007\n# Avg Latencies: 00020 00021\n# Max Latencies: 00046 00300 00300';
    expectVerdict(judged('cyclictest', 'latency < 100us', histogram), 'fail', 'latency[1] was 0.3 ms');
  });

  it("trtexec 7: the host's latency alone, and no throughput of 0", () => {
    const log = `[I] Host Latency\n[I] min: 20.1 ms (end to end 20.2 ms)\n[I] mean: 21.6 ms (end to end 21.7 ms)
[I] percentile: 23.8 ms at 99% (end to end 23.9 ms at 99%)\n[I] throughput: 0 qps\n[I] GPU Compute\n[I] mean: 19 ms`;
    expect(read('trtexec', log)).to.equal('latency.min=20.1 latency=21.6 latency.p99=23.8');
    expect(read('trtexec', '[I] throughput: 46.2 qps')).to.equal('fps=46.2');
  });

  it('ultralytics: YOLOv5, and solutions, which number frames and not streams', () => {
    const old = '0: 480x640 1 person, Done. (0.271s)\n0: 480x640 Done. (0.250s)\nDone. (12.5s)';
    expect(
      readingsOf('ultralytics', ...old.split('\n')).filter((one) => /^(latency|frame)/.test(one)),
    ).to.have.members(['frame[0]=1', 'frame[0]=1', 'latency[0]=271', 'latency[0]=250']);
    const speed = 'Speed: 41.0ms track, 3.8ms solution per image at shape (1, 3, 720, 1280)';
    expect(
      read('ultralytics', `1: 720x1280 3.8ms\n${speed}\n2: 720x1280 3.8ms, 4 objects\n${speed}`),
    ).to.equal('frame=1 latency=44.8 inference=41 frame=1 latency=44.8 inference=41');
  });
});

describe('JSON lines', () => {
  it('gives each number its key, and counts each frame once', () => {
    const log = `{"frame": 1, "camera": "left", "timing": {"infer_ms": 8.5}, "label": "cat", "cpu": 1}
INFO {"frame": 1, "camera": "left", "score": 2.5}\n{"frame": 300, "fps": 29.5}\n{"latency": "2 s"}`;
    expect(read('jsonl', log)).to.equal(
      'frame[left]=1 timing_infer_ms[left]=8.5 score[left]=2.5 fps=29.5 latency=2000',
    );
  });

  it('takes no setting for a measurement', () => {
    expect(read('jsonl', '{"event": "config", "fps": 30}\n{"width": 640, "fps": 30}')).to.equal('');
  });

  it('lets no null, NaN or torn line pass', () => {
    const good = every(30, 1, 4, (frame) => `{"frame": ${frame}, "latency": 5}`);
    const beside = (line) => judgeLog('latency < 40 for 2s', [...good, [2000, line]], { parser: 'jsonl' });
    expectVerdict(beside('{"other": null}'), 'pass');
    for (const line of ['{"latency": null}', '{"latency": NaN}', '{"latency": 900, "fra'])
      expectVerdict(beside(line), 'inconclusive', 'not plain numbers');
  });
});

describe('a log that no parser reads', () => {
  const lines = ['Using device 0', 'cycle 1 jitter = 0.25 s, queue: 3', 'cycle 2 jitter = 0.5 s, queue: 4'];

  it('gets patterns that do read it', () => {
    const found = suggestPatterns(lines);
    const metrics = Object.fromEntries(found.map(({ metric, pattern }) => [metric, pattern]));
    expect(readingsOf({ metrics, units: { jitter: 's' } }, lines[1])).to.eql(['jitter=0.25', 'queue=3']);
    expect(describeSuggestions(found)).to.contain(lines[1]).and.contain("unit: 's'");
  });

  it('shows them in the verdict', () => {
    const { explanation } = judgeLog(
      'jitter < 1',
      lines.map((line) => [0, line]),
    );
    expect(explanation.join('\n')).to.contain("queue: '\\bqueue:\\s*(-?[\\d.]+)'");
  });
});
