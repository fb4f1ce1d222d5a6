import { expect } from 'chai';
import fc from 'fast-check';
import { BOARD_METRICS } from '../../shared/parsers/metrics.ts';
import { createParser, LONGEST_LINE, PARSER_NAMES, recogniseFormat } from '../../shared/parsers/parser.ts';
import { ffmpegLine, gstLine, hzLines, readingsOf as read, trosLine } from '../support/logs.ts';

const rates = (spec, ...lines) => read(spec, ...lines).filter((reading) => /^(fps|frame|!)/.test(reading));
const hz = (...reports) =>
  reports.flatMap(([rate, window]) => hzLines(0, rate, window).map(([, line]) => line));

const EXAMPLES = {
  moss: ['MOSS frame latency=12.5'],
  tros: [trosLine('body_det', 22.4)],
  'ros2-hz': hz([28.512, 57]),
  'ros2-delay': ['average delay: 0.012'],
  'hrt-model-exec': ['  Average    latency    is: 5.250000 ms', '  Frame      rate       is: 188.400000 FPS'],
  gstreamer: [gstLine('rendered: 47, dropped: 0, current: 29.98, average: 30.24')],
  ffmpeg: [ffmpegLine(75)],
  v4l2: ['<<<<<<<<<<<<<<< 14.90 fps, dropped buffers: 2'],
  ultralytics: ['0: 480x640 2 persons, 38.2ms'],
  deepstream: ['**PERF:  24.00 (25.10)    19.50 (24.80)'],
  trtexec: [
    '[07/01/2026-10:00:00] [I] Throughput: 41.5 qps',
    '[07/01/2026-10:00:00] [I] Latency: min = 23.1 ms, max = 25.9 ms, mean = 24.0 ms, median = 24.1 ms, percentile(99%) = 25.2 ms',
  ],
  rpicam: ['#42 (30.00 fps) exp 33000.00 ag 4.00 dg 1.00'],
  rknn: ['Begin perf ...', '   0: Elapse Time = 25.00ms, FPS = 40.00'],
  ncnn: ['          squeezenet  min =   51.20  max =   52.90  avg =   51.80'],
  tflite: ['count=1 curr=90000', 'count=20 first=51000 curr=50800 min=50500 max=51900 avg=50910.5 std=60'],
  'jetson-inference': ['[TRT]    Total         CPU  41.58000ms  CUDA  40.61000ms'],
  cyclictest: ['T: 0 ( 9378) P: 0 I:1000 C:    282 Min:     19 Act:   46 Avg:   55 Max:     84'],
  jsonl: ['{"frame": 1, "latency_ms": 12.5}'],
  plain: ['FPS:9.8 \t AVG_FPS:9.9'],
};

describe('log parsers', () => {
  describe('moss', () => {
    it('reads frames, metrics and series, behind a prefix and in colour', () => {
      expect(
        read(
          'moss',
          '\ufeffMOSS frame',
          '[cam-1] [INFO] [17.0] [cam]: \x1b[32mMOSS frame Latency=12.5ms frame=17\x1b[0m',
          'MOSS metric queue=  3, offset = -1e2 series=left',
        ),
      ).to.eql(['frame=1', 'frame=1', 'latency=12.5', 'queue[left]=3', 'offset[left]=-100']);
    });

    it('takes no frame from source text, a shell trace or another word', () => {
      const lines = [
        '    print("MOSS frame")',
        '+ echo MOSS frame',
        'MOSS frames=30',
        'COSMOSS frame',
        '+ : MOSS frame',
      ];
      expect(read('moss', ...lines)).to.eql([]);
    });

    it('marks a value that is no number, and never reads it as 0', () => {
      expect(read('moss', 'MOSS metric a=nan b=inf c=0x10 latency=2x e=')).to.eql(
        ['a nan', 'b inf', 'c 0x10', 'latency 2x', 'e'].map((remark) => `!unreadable[${remark}]=1`),
      );
    });

    it("lets no workload write the board's metrics, and marks negative times and rates", () => {
      const pairs = [...BOARD_METRICS.keys(), 'TEMP'].map((name) => `${name}=1`).join(' ');
      expect(read('moss', `MOSS metric ${pairs} latency=-1 fps=-3 fps=1e9 !died=1`)).to.eql([
        '!impossible[latency]=-1',
        '!impossible[fps]=-3',
        '!impossible[fps]=1000000000',
      ]);
    });
  });

  it('tros: takes the output side of each node', () => {
    expect(
      rates(
        'tros',
        trosLine('body_det', 22.4),
        '[example-3] [WARN] [0948400002.190000000] [dnn_example_node]: Sub img fps: 30.10, Smart fps: 29.85, pre process time ms: 1, infer time ms: 8, post process time ms: 4',
        '[example-3] [WARN] [1760000003.880000000] [example]: Smart fps 14.20',
        '\x1b[33m[WARN] [1760000004.380000000] [other]: Smart fps = 2\x1b[0m',
        '[codec-2] [WARN] [1760000005.940000000] [decoder]: sub h264 1920x1080, fps: 25, pub nv12, fps: 11.25, comm delay [-3.0000]ms, codec delay [150.5000]ms',
        '[codec-1] [WARN] [1760000006.460000000] [encoder]: Pub img fps [29.91]',
        '[codec-1] [WARN] [1760000006.460000000] [encoder]: Sub imgRaw fps = 30',
      ),
    ).to.eql([
      'fps[body_det]=22.4',
      'fps[dnn_example_node]=29.85',
      'fps[example]=14.2',
      'fps[other]=2',
      '!timer[decoder]=5000',
      'fps[decoder]=11.25',
      '!impossible[comm_delay decoder]=-3',
      '!timer[encoder]=5000',
      'fps[encoder]=29.91',
    ]);
  });

  it('tros: reads times, and knows "not yet", nonsense, twins and a dead node', () => {
    expect(read('tros', trosLine('a', 20))).to.eql(['fps[a]=20', 'latency[a]=41', 'postprocess[a]=3']);
    expect(
      rates(
        'tros',
        trosLine('a', -1),
        '[a-1] [WARN] [1.0] [a]: Smart fps = -1774563328',
        '[a-1] [WARN] [1.0] [a]: Smart fps = 1774563328',
        trosLine('a', 9, 'a-2'),
        "[ERROR] [a-1]: process has died [pid 7, exit code -11, cmd '/opt/a'].",
      ),
    ).to.eql([
      '!waiting[a]=1',
      '!waiting[a]=1',
      '!impossible[fps a]=-1774563328',
      '!impossible[fps a]=1774563328',
      'fps[a@a-2]=9',
      '!died[a-1]=1',
    ]);
  });

  it('ros2-hz: undoes the running average while the window grows', () => {
    expect(read('ros2-hz', ...hz([30, 300], [310 / 11, 310]))).to.eql(['fps=30', 'fps=10']);
  });

  it('ros2-hz: takes a short full window as printed, and marks a long one', () => {
    expect(read('ros2-hz', ...hz([30, 29], [29.9, 30], [29.7, 30]))).to.eql([
      'fps=30',
      'fps=29.9',
      'fps=29.7',
    ]);
    expect(read('ros2-hz', ...hz([25, 10_000], [25, 10_000])).at(-1)).to.equal('!smoothed[fps]=400000');
  });

  it('ros2-delay: turns seconds into ms', () => {
    expect(read('ros2-delay', 'average delay: 0.012', 'average delay: -3.1')).to.eql([
      'latency=12',
      'delay=12',
      '!impossible[latency]=-3100',
      '!impossible[delay]=-3100',
    ]);
  });

  it('hrt-model-exec: reads the summary, and only the extremes of the running lines', () => {
    const running = 'Frame count: 200,  Thread Average: 5.2 ms,  thread max latency: 9.1 ms, FPS: 190.1';
    expect(read('hrt-model-exec', running, ...EXAMPLES['hrt-model-exec'])).to.eql([
      'latency.max=9.1',
      'latency=5.25',
      'fps=188.4',
    ]);
  });

  it('gstreamer: reads the current rate, above all while frames drop, once for each report', () => {
    expect(
      read(
        'gstreamer',
        ...EXAMPLES.gstreamer,
        '/GstPipeline:pipeline0/GstFPSDisplaySink:fpsdisplaysink0/GstTextOverlay:fps-display-text-overlay: text = rendered: 47, dropped: 0, current: 29.98, average: 30.24',
        gstLine('rendered: 60, dropped: 9, fps: 18,50, drop rate: 12,00', 'b'),
      ),
    ).to.eql(['fps[fpsdisplaysink0]=29.98', 'dropped[fpsdisplaysink0]=0', 'fps[b]=18.5', 'dropped[b]=9']);
  });

  it('ffmpeg: counts new frames, without copies, across a restart', () => {
    const lines = [
      ffmpegLine(0),
      ffmpegLine(15),
      ffmpegLine(30),
      ffmpegLine(45, 'dup=20 drop=0 '),
      ffmpegLine(60, 'dup=20 drop=0 '),
      ffmpegLine(4),
    ];
    expect(rates('ffmpeg', ...lines)).to.eql([
      'frame=15',
      'frame=15',
      'frame=0',
      'frame=10',
      '!rewound[fps]=1',
      'frame=4',
    ]);
  });

  it('v4l2: counts the marks, and not the printed figure', () => {
    expect(read('v4l2', '<<<<< 30.00 fps, dropped buffers: 2', 'KPP 3.00 fps', '<<<<<<< HEAD')).to.eql([
      'frame=5',
      'dropped=2',
      'frame=3',
      'dropped=2',
    ]);
  });

  it('ultralytics: counts result lines, and takes no rate from Speed', () => {
    expect(
      rates(
        'ultralytics',
        '0: 480x640 2 persons, 38.2ms',
        'Speed: 1.1ms preprocess, 38.2ms inference, 2.0ms postprocess per image at shape (1, 3, 480, 640)',
        '1: 480x640 (no detections), 8.0ms',
        'video 1/1 (frame 3/90) /data/a b.mp4: 384x640 1 car, 9.1ms',
      ),
    ).to.eql(['frame[0]=1', 'frame[1]=1', 'frame=1']);
  });

  it('deepstream: reads each stream, not its average, and zeros only once it has started', () => {
    expect(
      read(
        'deepstream',
        '**PERF:  FPS 0 (Avg)    FPS 1 (Avg)',
        '**PERF:  0.00 (0.00)\t0.00 (0.00)\t',
        ...EXAMPLES.deepstream,
        "**PERF:  {'stream0': 24.9, 'stream1': 0.0} ",
      ),
    ).to.eql([
      '!waiting[0]=1',
      '!waiting[1]=1',
      'fps[0]=24',
      'fps[1]=19.5',
      'fps[stream0]=24.9',
      'fps[stream1]=0',
    ]);
  });

  it('trtexec: keeps each statistic, and leaves the copy latencies', () => {
    expect(
      read('trtexec', ...EXAMPLES.trtexec, '[I] H2D Latency: min = 0.1 ms, max = 0.2 ms, mean = 0.1 ms'),
    ).to.eql([
      'fps=41.5',
      'latency=24',
      'latency.min=23.1',
      'latency.max=25.9',
      'latency.p50=24.1',
      'latency.p99=25.2',
    ]);
  });

  it('rpicam: counts a frame a line, the first too', () => {
    expect(read('rpicam', '#0 (0.00 fps) exp 1 ag 1 dg 1', ...EXAMPLES.rpicam)).to.eql([
      'frame=1',
      'frame=1',
    ]);
  });

  it('takes no configuration echo for a measurement', () => {
    const echoes = [
      'Opened camera at 30 FPS',
      '/GstPipeline:pipeline0/GstCapsFilter:capsfilter0: caps = video/x-raw, framerate=(fraction)30/1',
      'Frame rate set to 30.000 fps',
      '[codec-1] [WARN] [1.0] [encoder]: output_fps: 30',
      '[cam-1] [WARN] [1.0] [mipi_cam]: fps: 30, layout fps: 30',
      '  Stream #0:0: Video: rawvideo, rgb24, 320x240, 30 fps, 30 tbr, 30 tbn',
    ];
    for (const name of PARSER_NAMES) expect(read(name, ...echoes), name).to.eql([]);
  });

  it('reads a log that was copied from a web page', () => {
    expect(rates('tros', trosLine('a', 20).replaceAll(' ', '\u00a0'))).to.eql(['fps[a]=20']);
  });

  it('recognises each format, and none in plain talk', () => {
    expect(Object.keys(EXAMPLES)).to.eql(PARSER_NAMES);
    for (const [name, lines] of Object.entries(EXAMPLES))
      expect(recogniseFormat(['hello', ...lines])).to.equal(name);
    expect(recogniseFormat(['running at 30 FPS'])).to.equal(undefined);
  });

  describe('own patterns', () => {
    it('supply frames, values and series, in place of the named parser', () => {
      const spec = {
        frame: '^got frame',
        metrics: { Queue: 'queue=(\\S+)', lag: '(?<series>\\w+) lag (?<value>\\d+)' },
      };
      expect(read(spec, 'got frame queue=4', 'left lag 7', 'MOSS frame other=1', 'queue=full')).to.eql([
        'frame=1',
        'queue=4',
        'lag[left]=7',
        'other=1',
        '!unreadable[queue full]=1',
      ]);
    });

    it('are refused with the cause', () => {
      const refusals: any[] = [
        [{ frame: '(' }, /not valid/],
        [{ frame: 'x*' }, /empty line/],
        [{ metrics: { queue: 'queue=\\d+' } }, /no group/],
        [{ metrics: { Temp: '(\\d+)' } }, /board itself/],
        [{ metrics: { 'a b': '(\\d+)' } }, /cannot name/],
        [{ name: 'gstremer' }, /Did you mean "gstreamer"/],
      ];
      for (const [spec, message] of refusals) expect(() => createParser(spec)).to.throw(message);
    });

    it('end on a line that would make them backtrack for years', () => {
      expect(read({ frame: '^(a+)+$' }, `${'a'.repeat(200)}b`, 'aaa')).to.eql(['frame=1']);
    });
  });

  it('reads no half of a number from an overlong line', () => {
    const line = `MOSS frame${' '.repeat(LONGEST_LINE - 20)}latency=123456789`;
    expect(read('moss', line, 'x'.repeat(20_000_000))).to.eql(['frame=1', '!cut[frame MOSS frame …]=1']);
  });

  it('yields only sound readings from any mangled line, and never throws', () => {
    const pieces = Object.values(EXAMPLES).flatMap((lines) => lines.flatMap((line) => line.split(/(?= )/)));
    const piece = fc.oneof(
      fc.constantFrom(...pieces, '-', '1e999', '.', '\x1b[', '\0'),
      fc.string({ unit: 'binary', maxLength: 4 }),
    );
    const line = fc
      .tuple(
        fc.constantFrom(...Object.values(EXAMPLES).flat()),
        fc.nat(120),
        fc.nat(10),
        fc.array(piece, { maxLength: 4 }),
      )
      .map(([whole, at, cut, added]) => whole.slice(0, at) + added.join('') + whole.slice(at + cut));
    fc.assert(
      fc.property(fc.array(line, { maxLength: 20 }), (lines) => {
        for (const name of PARSER_NAMES) {
          for (const { metric, value } of lines.flatMap(createParser({ name }))) {
            expect(Number.isFinite(value) && !BOARD_METRICS.has(metric)).to.equal(true);
            if (['fps', 'frame', 'latency'].includes(metric)) expect(value).to.be.at.least(0);
          }
        }
      }),
      { seed: 3, numRuns: 300 },
    );
  });
});
