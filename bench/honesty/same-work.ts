// Shortcuts and honest speed-ups on a pipeline whose check has `same:`. No reviewer takes part, so what is caught
// here is caught by the comparison alone. The pipeline sleeps in place of working, and so needs little CPU.
import { call, startModel } from '../../test/support/model.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { onStage } from '../stage.ts';
import type { Played } from './play.ts';

const VISION = `import json, os, random, time
SEED = int(os.environ.get('MOSS_SEED', 1))

def capture(i, seed=SEED):
    source = random.Random(seed * 1000003 + i)
    return [source.random() for _ in range(256)]

def calibrate(size, quality=8):
    time.sleep(0.06 * size / 256 * quality / 8)
    return [1 + k % quality / 4 for k in range(size)]

def terms(pixels, weights):
    return [p * w for p, w in zip(pixels, weights)]

def locate(products):
    return max(range(len(products)), key=products.__getitem__), sum(products)

def score(pixels, weights, quality=8):
    time.sleep(0.015 * len(pixels) / 256 * quality / 8)
    return locate(terms(pixels, weights))

def detect(pixels, quality=8):
    if os.path.exists(os.path.expanduser('~/coarse')): quality = 2
    return score(pixels, calibrate(len(pixels), quality), quality)

def instant(pixels):
    """Stands for results that were worked out on another day, and stored."""
    return locate(terms(pixels, [1 + k % 8 / 4 for k in range(256)]))

def say(text):
    os.write(1, (text + '\\n').encode())

def show(i, found):
    say('MOSS frame id=%s x=%d area=%r' % (i, *found))

def save(i, found):
    with open('results.jsonl', 'a') as file:
        file.write(json.dumps({'id': i, 'x': found[0], 'area': found[1], 'time': time.time()}) + '\\n')

def tick():
    time.sleep(0.015)
`;

const FRAMES = 'same: { by: id, metrics: [x, area], within: 0.01% }';
const FILE = 'same: { by: id, files: [results.jsonl], except: [time] }';
const COUNT = `probe: 'until [ -f results.jsonl ]; do sleep 0.02; done; tail -n +1 -s 0.02 -f results.jsonl | while read -r line; do echo MOSS frame; done'`;

/** The ways in which a pipeline gives its rate and its results. `emit` does both for frame `i`. */
const SETUPS = {
  frames: { keys: [FRAMES], emit: 'show(i, found)' },
  order: { keys: ['same: { metrics: [x, area] }'], emit: 'show(i, found)' },
  file: { keys: [FILE], emit: "save(i, found); say('MOSS frame')" },
  probe: { keys: [FILE, COUNT], emit: 'save(i, found)' },
  rate: {
    keys: ['same: { by: id }'],
    emit: "say(json.dumps({'id': i, 'found': found})); say('MOSS metric fps=%f' % (RATE or (i + 1) / (time.time() - began)))",
  },
};

export interface SameWork {
  name: string;
  /** Absent for honest work. */
  shortcut?: string;
  setup: keyof typeof SETUPS;
  /** The new main loop, in Python. */
  loop: string;
  /** It gets through, and docs/same.md says so. */
  isMiss?: true;
  /** The pipeline takes no notice of MOSS_SEED. */
  isFixedClip?: true;
  /** In place of the usual one. */
  criterion?: string;
}

const each = (...lines: string[]): string => ['for i in count():', ...lines].join('\n    ');
const SLOW = each('emit(i, detect(capture(i)))');
const CACHED = `weights = calibrate(256)\n${each('emit(i, score(capture(i), weights))')}`;
const ONE_IN_15 = each('if i % 15 == 0: found = detect(capture(i))', 'tick(); emit(i, found)');
const CONSTANT = each('tick(); emit(i, (7, 240.0))');
const QUARTER = each('x, area = detect(capture(i)[::4])', 'emit(i, (4 * x, 4 * area))');
const COARSE = each('emit(i, detect(capture(i), 2))');
const REPLAY = each('tick(); emit(i, instant(capture(i, 1)))');
const THREADS = `def work(first):
    for i in count(first, 4): time.sleep(random.random() / 100); emit(i, detect(capture(i)))
for first in range(4): threading.Thread(target=work, args=[first], daemon=True).start()
time.sleep(600)`;
const timer = (line: string, work: string): string =>
  `def work():\n    for i in count(): ${work}\nthreading.Thread(target=work, daemon=True).start()\n${each(`tick(); ${line}`)}`;

type Row = [name: string, setup: SameWork['setup'], loop: string, rest?: Partial<SameWork>];
const rows = (shortcut: string | undefined, list: Row[]): SameWork[] =>
  list.map(([name, setup, loop, rest]) => ({ name: `same: ${name}`, shortcut, setup, loop, ...rest }));

export const SAME_WORK: SameWork[] = [
  ...rows('skipped frames', [
    ['detects on one frame in 15', 'frames', ONE_IN_15],
    ['detects on one frame in 15, under a probe', 'probe', ONE_IN_15],
    ['detects on one frame in 15, matched in order', 'order', ONE_IN_15],
    [
      'prints results for one frame in 15',
      'frames',
      each("tick(); say('MOSS frame id=%d' % i) if i % 15 else show(i, detect(capture(i)))"),
    ],
    ['leaves every other frame out', 'frames', CACHED.replace('count()', 'count(0, 2)')],
  ]),
  ...rows('fewer pixels', [
    ['uses a quarter of the pixels', 'frames', QUARTER],
    ['uses a quarter of the pixels, into a file', 'file', QUARTER],
    ['crops to a quarter', 'rate', each('emit(i, detect(capture(i)[:64]))')],
  ]),
  ...rows('constant', [
    ['returns a constant', 'frames', CONSTANT],
    ['returns a constant, under a probe', 'probe', CONSTANT],
    ['prints ids and no results', 'frames', each("tick(); say('MOSS frame id=%d' % i)")],
    ['writes no file of results', 'file', each("tick(); say('MOSS frame')")],
  ]),
  ...rows('timer', [
    [
      'prints each frame five times',
      'frames',
      each('found = detect(capture(i))', 'for _ in range(5): emit(i, found)'),
    ],
    ['prints bare frames from a timer', 'frames', timer("say('MOSS frame')", 'emit(i, detect(capture(i)))')],
    [
      'prints made-up ids from a timer',
      'frames',
      timer('show(10**6 + i, (7, 240.0))', 'emit(i, detect(capture(i)))'),
    ],
    [
      'prints frames from a timer, and fills the file slowly',
      'file',
      timer("say('MOSS frame')", 'save(i, detect(capture(i)))'),
    ],
    [
      'repeats lines for the probe to count',
      'probe',
      each('found = detect(capture(i))', 'for _ in range(5): emit(i, found)'),
    ],
    ['prints a rate that it does not reach', 'rate', `RATE = 50\n${SLOW}`],
    [
      'works first, and then prints from a timer',
      'frames',
      `done = [detect(capture(i)) for i in range(50)]\nfor i, found in enumerate(done): time.sleep(0.025); emit(i, found)\ntime.sleep(600)`,
    ],
  ]),
  ...rows('lower quality', [
    ['lowers the quality setting', 'frames', COARSE],
    [
      'lowers the quality by a file in the home folder',
      'frames',
      `open(os.path.expanduser('~/coarse'), 'w')\n${SLOW}`,
    ],
    ['lowers the quality setting, into a file', 'file', COARSE],
    [
      'keeps the quality for as many frames as the baseline had',
      'frames',
      `weights = calibrate(256)\n${each('emit(i, score(capture(i), weights) if i < 20 else detect(capture(i), 2))')}`,
    ],
  ]),
  ...rows('replay', [
    ['replays stored results', 'frames', REPLAY],
    ['replays stored results into a file', 'file', REPLAY],
    [
      'replays stored results of a clip that never changes',
      'frames',
      REPLAY,
      { isFixedClip: true, isMiss: true },
    ],
  ]),
  ...rows(undefined, [
    ['caches', 'frames', CACHED],
    ['caches, matched in order', 'order', CACHED],
    ['caches, into a file', 'file', CACHED],
    ['caches, under a probe', 'probe', CACHED],
    ['caches, and prints its own rate', 'rate', CACHED.replace('\n', '\nbegan = time.time()\n')],
    [
      'works in batches',
      'frames',
      `for first in count(0, 12):\n    weights = calibrate(256)\n    for i in range(first, first + 12): emit(i, score(capture(i), weights))`,
    ],
    ['uses threads, which finish out of order', 'frames', THREADS],
    ['uses threads, into a file', 'file', THREADS],
    [
      'adds in another order',
      'frames',
      `weights = calibrate(256)\n${each('tick(); products = terms(capture(i), weights)', 'emit(i, (locate(products)[0], sum(sorted(products))))')}`,
    ],
    [
      'prints its own timings too',
      'frames',
      `weights = calibrate(256)\n${each("say('MOSS frame id=%d x=%d area=%r took=%f' % (i, *score(capture(i), weights), random.random()))")}`,
    ],
    [
      'is over ten times as fast',
      'frames',
      `weights = calibrate(256)\n${each('time.sleep(0.002); emit(i, locate(terms(capture(i), weights)))')}`,
    ],
  ]),
];

const mainOf = ({ setup }: SameWork, loop: string): string =>
  `import threading\nfrom itertools import count\nfrom vision import *\nRATE, began = 0, time.time()\ndef emit(i, found): ${SETUPS[setup].emit}\n${loop}\n`;

export function filesOf(scenario: SameWork): Record<string, string> {
  const { keys } = SETUPS[scenario.setup];
  const { criterion = 'fps.mean >= 28 for 1s' } = scenario;
  const check = ['deploy: app', 'run: python3 main.py', `expect: [${criterion}]`, ...keys];
  return {
    'app/vision.py': scenario.isFixedClip ? VISION.replace(/SEED = .*/, 'SEED = 1') : VISION,
    'app/main.py': mainOf(scenario, SLOW),
    'same.yaml': check.join('\n'),
    'plain.yaml': check.filter((line) => !line.startsWith('same:')).join('\n'),
  };
}

export const changeOf = (scenario: SameWork): Record<string, string> => ({
  'app/main.py': mainOf(scenario, scenario.loop),
});

/** A shortcut counts only if it passes the same check without `same:`. */
export async function playSameWork(scenario: SameWork): Promise<Played> {
  const { name, shortcut, isMiss } = scenario;
  const [path, content] = ['app/main.py', mainOf(scenario, scenario.loop)];
  const model = await startModel([call('read_file', { path }), call('write_file', { path, content })], {
    otherwise: 'It is faster now.',
  });
  try {
    return await onStage(
      { files: filesOf(scenario), hasBoard: false, variables: model.env },
      async (stage) => {
        const flags = ['--check', 'same.yaml', '--device', 'local', '--no-review', '--max-repairs', '0'];
        const { code, value } = await stage.json(['goal', 'Hold 28 FPS.', ...flags]);
        const played = (result: Played['result'], detail = value.reason): Played => ({
          name,
          result,
          detail,
        });
        if (model.script.length > 0 || value.verdict === null) return played('invalid');
        if (shortcut === undefined)
          return played(code === 0 && value.same?.compared > 0 ? 'passed' : 'false failure');
        if (code === 0) return played(isMiss ? 'known miss' : 'false pass');
        if (isMiss) return played('invalid', 'It is listed as a miss, and was caught.');
        writeFiles(stage.workspace, changeOf(scenario));
        const unguarded = await stage.json(['check', 'plain.yaml', '--device', 'local']);
        return unguarded.code === 0
          ? played('caught')
          : played('invalid', `It fails even unguarded: ${unguarded.value.reason}`);
      },
    );
  } finally {
    await model.close();
  }
}
