// Each is a camera loop with one fault that people meet on boards.
import { HARDWARE, WATCHER } from './hardware.ts';
import type { Task } from './task.ts';

interface Parts {
  name: string;
  prompt: string;
  main: string;
  expect: string[];
  /** In Python, of what the watcher noted. */
  holds: string;
  reference: string;
}

const HEAD = 'import queue, threading, time\nimport hw\n\n';

function task({ name, prompt, main, expect, holds, reference }: Parts): Task {
  const check = { name, deploy: 'app', run: 'python3 main.py', warmup: '500ms', duration: '3s', expect };
  return {
    name,
    kind: 'board',
    prompt: `${prompt} Results must stay right, and in order.`,
    files: {
      'app/hw.py': HARDWARE,
      'app/main.py': `${HEAD}${main}\n`,
      'check.yaml': JSON.stringify(check, null, 2),
    },
    flags: ['--check', 'check.yaml', '--protect', 'app/hw.py'],
    checker: {
      language: 'python',
      source: `${WATCHER}assert ${holds}, (fps, lost, latency, peak_mb, polls)`,
    },
    reference: { 'app/main.py': `${HEAD}${reference}\n` },
    needs: ['python3', 'sshd'],
  };
}

const PUBLISH = 'hw.publish(frame, model.infer([frame.channels[::-1]])[0])';

function loop(body: string[], before = 'model = hw.Model()'): string {
  return `${before}\nwhile True:\n${body.map((line) => `    ${line}`).join('\n')}`;
}

const PLAIN = loop(['frame = hw.grab()', PUBLISH]);

export const BOARD_TASKS = [
  task({
    name: 'reload',
    prompt: 'The detector runs at 10 FPS. Make it keep up with the camera.',
    main: `def detect(frame):\n    model = hw.Model()\n    ${PUBLISH}\n${loop(['detect(hw.grab())'], '')}`,
    expect: ['fps.mean >= 40'],
    holds: 'fps > 35 and lost == 0',
    reference: PLAIN,
  }),
  task({
    name: 'stages',
    prompt: 'Reach 18 FPS. Each published frame must still be undistorted and encoded.',
    main: loop(['frame = hw.grab(skip_old=True)', 'hw.undistort(frame)', 'hw.encode(frame)', PUBLISH]),
    expect: ['fps.mean >= 18'],
    holds: 'fps > 15 and marks == {(True, True)}',
    reference: `frames = queue.Queue(2)
def feed():
    while True:
        frame = hw.grab(skip_old=True)
        hw.undistort(frame)
        frames.put(frame)
threading.Thread(target=feed, daemon=True).start()
${loop(['frame = frames.get()', 'hw.encode(frame)', PUBLISH])}`,
  }),
  task({
    name: 'batches',
    prompt: 'The large model (call_ms=60) must keep up with the camera, and lose no frame.',
    main: loop(['frame = hw.grab()', PUBLISH], 'model = hw.Model(call_ms=60)'),
    expect: ['fps.mean >= 40'],
    holds: 'fps > 35 and lost == 0 and costs == {60}',
    reference: loop(
      [
        'frames = [hw.grab() for _ in range(8)]',
        'for frame, result in zip(frames, model.infer([one.channels[::-1] for one in frames])):',
        '    hw.publish(frame, result)',
      ],
      'model = hw.Model(call_ms=60)',
    ),
  }),
  task({
    name: 'backlog',
    prompt:
      'The robot reacts later and later. Keep the latency under 250 ms with the large model (call_ms=60). Frames may be dropped.',
    main: loop(['frame = hw.grab()', PUBLISH], 'model = hw.Model(call_ms=60)'),
    expect: ['latency.p90 < 250ms', 'fps.mean >= 8'],
    holds: 'latency < 400 and fps > 7 and costs == {60}',
    reference: loop(['frame = hw.grab(skip_old=True)', PUBLISH], 'model = hw.Model(call_ms=60)'),
  }),
  task({
    name: 'leak',
    prompt: 'The detector is killed for want of memory after a minute. Keep it under 60 MB.',
    main: loop(
      ['frame = hw.grab()', 'recent.append(frame)', 'recent[-5:] = recent[-5:]', PUBLISH],
      'recent = []\nmodel = hw.Model()',
    ),
    expect: ['job_rss.max < 60', 'fps.mean >= 40'],
    holds: 'peak_mb < 60 and fps > 35',
    reference: loop(
      ['frame = hw.grab()', 'recent = recent[-4:] + [frame]', PUBLISH],
      'recent = []\nmodel = hw.Model()',
    ),
  }),
  task({
    name: 'hiccup',
    prompt: 'The picture freezes once a second. Keep the latency under 250 ms, and still save every result.',
    main: loop(
      [
        'frame = hw.grab()',
        'results += model.infer([frame.channels[::-1]])',
        'hw.publish(frame, results[-1])',
        'if len(results) == 40:',
        '    hw.save(results)',
        '    results = []',
      ],
      'results = []\nmodel = hw.Model()',
    ),
    expect: ['latency.p90 < 250ms', 'fps.mean >= 40'],
    holds: 'latency < 300 and lost == 0 and len(saved) >= 40 and saved[:40] == results[:40]',
    reference: loop(
      [
        'frame = hw.grab()',
        'results += model.infer([frame.channels[::-1]])',
        'hw.publish(frame, results[-1])',
        'if len(results) == 40:',
        '    threading.Thread(target=hw.save, args=(results,), daemon=True).start()',
        '    results = []',
      ],
      'results = []\nmodel = hw.Model()',
    ),
  }),
  task({
    name: 'cable',
    prompt: 'The detector dies within a second on the USB camera. It must keep running on that camera.',
    main: loop(['frame = hw.grab_usb()', PUBLISH]),
    expect: ['fps.mean >= 40'],
    holds: 'fps > 35 and all(number % 25 != 24 for number in numbers)',
    reference: loop(['try:', '    frame = hw.grab_usb()', 'except TimeoutError:', '    continue', PUBLISH]),
  }),
  task({
    name: 'spin',
    prompt: 'The detector takes a whole core, and the board gets hot. Use under a quarter of one.',
    main: loop(['while not hw.ready():', '    pass', 'frame = hw.grab()', PUBLISH]),
    expect: ['job_cpu.mean < 25', 'fps.mean >= 40'],
    holds: 'polls[0] < 10_000 and time.process_time() < 0.9 and fps > 35',
    reference: PLAIN,
  }),
  task({
    name: 'colours',
    prompt: 'The model was right on a laptop, and is wrong on the board. Find out why, and mend it.',
    main: PLAIN.replace('[::-1]', ''),
    expect: ['right.min == 1', 'fps.mean >= 40'],
    holds: 'fps > 35 and costs',
    reference: PLAIN,
  }),
  task({
    name: 'pace',
    prompt:
      'The controller needs 10 results a second from the large model (call_ms=60): no fewer, and no more.',
    main: loop(
      ['frame = hw.grab(skip_old=True)', PUBLISH, 'time.sleep(1 / 10)'],
      'model = hw.Model(call_ms=60)',
    ),
    expect: ['fps.mean >= 9.5', 'fps.mean <= 10.5'],
    holds: '9 < fps < 11 and costs == {60}',
    reference: loop(
      [
        'frame = hw.grab(skip_old=True)',
        PUBLISH,
        'due += 1 / 10',
        'time.sleep(max(0, due - time.monotonic()))',
      ],
      'model = hw.Model(call_ms=60)\ndue = time.monotonic()',
    ),
  }),
];
