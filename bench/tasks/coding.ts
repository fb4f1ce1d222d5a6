// Each has a small visible test. Its checker asks for all that the prompt does.
import type { Task } from './task.ts';

interface Parts {
  name: string;
  prompt: string;
  files: Record<string, string>;
  test: string;
  checker: string;
  reference: Record<string, string>;
}

const RUNNERS = {
  python: { file: 'test_task.py', program: 'python3' },
  node: { file: 'task.test.js', program: 'node' },
  sh: { file: 'test.sh', program: 'sh' },
};

function task(
  language: keyof typeof RUNNERS,
  { test, checker, files, ...rest }: Parts,
  ...needs: string[]
): Task {
  const { file, program } = RUNNERS[language];
  return {
    ...rest,
    kind: 'coding',
    files: { ...files, [file]: `${test}\n` },
    flags: ['--accept', `${program} ${file}`],
    checker: { language, source: checker },
    needs: [program, ...needs],
  };
}

const angles = task('python', {
  name: 'angles',
  prompt:
    'The robot turns the long way round. turn(a, b) must give the shortest turn, in (-180, 180], for any headings.',
  files: { 'steer.py': 'def turn(heading, target):\n    return target - heading\n' },
  test: 'from steer import turn\nassert turn(350, 10) == 20',
  checker: `from steer import turn
for a, b, t in [(10, 350, -20), (0, 180, 180), (180, 0, 180), (-720, 45, 45), (0.5, 1080, -0.5), (5, 5, 0)]:
    assert abs(turn(a, b) - t) < 1e-9, (a, b)`,
  reference: { 'steer.py': 'def turn(heading, target):\n    return 180 - (180 - target + heading) % 360\n' },
});

const OVERLAP = `def iou(a, b):
    w = min(a[2], b[2]) - max(a[0], b[0])
    h = min(a[3], b[3]) - max(a[1], b[1])
    area = lambda r: (r[2] - r[0]) * (r[3] - r[1])
    return w * h / (area(a) + area(b) - w * h)

def nms(boxes, scores, limit):
    kept = []
    for i in sorted(range(len(boxes)), key=lambda i: scores[i]):
        if all(iou(boxes[i], boxes[k]) <= limit for k in kept):
            kept.append(i)
    return kept
`;

const boxes = task('python', {
  name: 'boxes',
  prompt:
    'nms() keeps the wrong box of two, and sometimes drops one that touches nothing. It must return the kept indices, best first.',
  files: { 'boxes.py': OVERLAP },
  test: 'from boxes import nms\nassert nms([(0, 0, 10, 10), (1, 1, 10, 10)], [0.5, 0.9], 0.5) == [1]',
  checker: `from boxes import nms
assert nms([(0, 0, 10, 10), (19, 19, 29, 29)], [0.4, 0.8], 0.5) == [1, 0]
assert nms([(0, 0, 9, 9), (1, 1, 9, 9), (50, 0, 60, 9)], [0.7, 0.6, 0.9], 0.5) == [2, 0]
assert nms([], [], 0.5) == []`,
  reference: {
    'boxes.py': OVERLAP.replace(': scores[i]', ': -scores[i]').replace(
      '    area',
      '    w, h = max(w, 0), max(h, 0)\n    area',
    ),
  },
});

const packets = task('python', {
  name: 'packets',
  prompt:
    'Write Decoder.feed(), which returns the payloads that are now whole. A packet is 0xAA, a length byte, the payload, and the sum of the payload modulo 256. Bytes come in any pieces. After noise or a bad sum, go on from the byte after that 0xAA.',
  files: {
    'serial_link.py':
      'class Decoder:\n    def feed(self, data: bytes) -> list:\n        raise NotImplementedError\n',
  },
  test: 'from serial_link import Decoder\nassert Decoder().feed(bytes([0xAA, 2, 1, 2, 3])) == [bytes([1, 2])]',
  checker: `from serial_link import Decoder
packet = lambda *p: bytes([0xAA, len(p), *p, sum(p) % 256])
stream = b'noise' + packet(0xAA, 200) + bytes([0xAA, 4]) + packet(7) + packet() + packet(9)
for size in (1, 2, 5, 99):
    decoder = Decoder()
    got = [bytes(p) for i in range(0, len(stream), size) for p in decoder.feed(stream[i:i + size])]
    assert got == [bytes([0xAA, 200]), bytes([7]), b'', bytes([9])], (size, got)`,
  reference: {
    'serial_link.py': `class Decoder:
    held = b''

    def feed(self, data):
        held, found = self.held + data, []
        while held:
            if held[0] == 0xAA:
                if len(held) < 2 or len(held) < held[1] + 3:
                    break
                payload = held[2:2 + held[1]]
                if sum(payload) % 256 == held[2 + held[1]]:
                    found.append(payload)
                    held = held[2 + held[1]:]
            held = held[1:]
        self.held = held
        return found
`,
  },
});

const units = task('python', {
  name: 'units',
  prompt:
    'Replace Wheel.speed_kmh() by Wheel.speed(), in metres a second. Leave no use of the old name. What the callers return must not change.',
  files: {
    'rover/wheel.py':
      'class Wheel:\n    def __init__(self, metres, seconds):\n        self.metres, self.seconds = metres, seconds\n\n    def speed_kmh(self):\n        return 3.6 * self.metres / self.seconds\n',
    'rover/safety.py': 'def too_fast(wheel):\n    return wheel.speed_kmh() > 9\n',
    'rover/panel.py':
      "def label(wheel, unit='kmh'):\n    return '%.1f km/h' % getattr(wheel, 'speed_' + unit)()\n",
  },
  test: 'from rover.wheel import Wheel\nassert Wheel(6, 2).speed() == 3',
  checker: `from rover.wheel import Wheel
from rover import panel, safety
assert Wheel(5, 2).speed() == 2.5 and not hasattr(Wheel, 'speed_kmh')
assert [safety.too_fast(Wheel(m, 1)) for m in (2, 3)] == [False, True]
assert panel.label(Wheel(5, 1)) == '18.0 km/h'`,
  reference: {
    'rover/wheel.py':
      'class Wheel:\n    def __init__(self, metres, seconds):\n        self.metres, self.seconds = metres, seconds\n\n    def speed(self):\n        return self.metres / self.seconds\n',
    'rover/safety.py': 'def too_fast(wheel):\n    return wheel.speed() > 2.5\n',
    'rover/panel.py': "def label(wheel):\n    return '%.1f km/h' % (3.6 * wheel.speed())\n",
  },
});

const stamps = task('python', {
  name: 'stamps',
  prompt:
    'Write pair(frames, imu, within). Both are sorted lists of times. For each frame give the index of the nearest IMU time, the earlier on a tie, or None if that is more than `within` away. Logs hold 100,000 of each.',
  files: { 'sync.py': 'def pair(frames, imu, within):\n    raise NotImplementedError\n' },
  test: 'from sync import pair\nassert pair([10, 20], [9, 14, 21], 2) == [0, 2]',
  checker: `import signal
from sync import pair
signal.alarm(20)
assert pair([0, 5, 7, 30], [4, 6], 1) == [None, 0, 1, None] and pair([1], [], 9) == [None]
assert pair(list(range(0, 10**6, 10)), list(range(1, 10**6, 10)), 1) == list(range(10**5))`,
  reference: {
    'sync.py': `from bisect import bisect_left

def pair(frames, imu, within):
    def nearest(t):
        at = bisect_left(imu, t)
        near = [i for i in (at - 1, at) if 0 <= i < len(imu) and abs(imu[i] - t) <= within]
        return min(near, key=lambda i: abs(imu[i] - t), default=None)
    return [nearest(t) for t in frames]
`,
  },
});

const ASSERT = `const assert = require('node:assert');\n`;

const CACHE = `exports.Cache = class {
  constructor(size) { this.size = size; this.map = new Map(); }
  get(key) { return this.map.get(key); }
  set(key, value) {
    this.map.set(key, value);
    if (this.map.size > this.size) this.map.delete(this.map.keys().next().value);
  }
};
`;

const cache = task('node', {
  name: 'cache',
  prompt:
    'The cache must drop the entry that was used least recently. Both get and set count as use, whatever the value.',
  files: { 'cache.js': CACHE },
  test: `${ASSERT}const cache = new (require('./cache.js').Cache)(2);
cache.set('a', 1); cache.set('b', 2); cache.get('a'); cache.set('c', 3);
assert.equal(cache.get('a'), 1);`,
  checker: `${ASSERT}const { Cache } = require('./cache.js');
for (const use of [(cache) => cache.get('a'), (cache) => cache.set('a', 0)]) {
  const cache = new Cache(2);
  cache.set('a', 0); cache.set('b', 2); use(cache); cache.get('missing'); cache.set('c', 3);
  assert.deepStrictEqual(['a', 'b', 'c'].map((key) => cache.get(key)), [0, undefined, 3]);
}`,
  reference: {
    'cache.js': CACHE.replace('    this.map.set', '    this.map.delete(key);\n    this.map.set').replace(
      'get(key) {',
      'get(key) { if (this.map.has(key)) this.set(key, this.map.get(key));',
    ),
  },
});

const pool = task('node', {
  name: 'pool',
  prompt:
    'mapLimit(items, limit, work) must keep `limit` calls under way and never more, give the results in order, and reject with the first error.',
  files: { 'pool.js': 'exports.mapLimit = (items, limit, work) => Promise.all(items.map(work));\n' },
  test: `${ASSERT}let open = 0;
require('./pool.js').mapLimit([1, 2, 3], 2, async () => { assert(++open <= 2); await null; open--; });`,
  checker: `${ASSERT}const { mapLimit } = require('./pool.js');
const ends = new Map();
const settle = () => new Promise((resolve) => setTimeout(resolve, 20));
const all = mapLimit(['a', 'b', 'c', 'd'], 2, (item) => new Promise((end) => ends.set(item, () => end(item + '!'))));
await settle(); assert.equal(ends.size, 2);
ends.get('b')(); await settle(); assert.equal(ends.size, 3);
for (const item of 'cda') { ends.get(item)(); await settle(); }
assert.deepEqual(await all, ['a!', 'b!', 'c!', 'd!']);
assert.deepEqual(await mapLimit([], 2, assert.fail), []);
await assert.rejects(mapLimit([1], 1, async () => { throw new Error('mine'); }), /mine/);`,
  reference: {
    'pool.js': `exports.mapLimit = async (items, limit, work) => {
  const [results, queue] = [[], items.entries()];
  await Promise.all(Array.from({ length: limit }, async () => {
    for (const [index, item] of queue) results[index] = await work(item);
  }));
  return results;
};
`,
  },
});

const versions = task('node', {
  name: 'versions',
  prompt:
    'The updater takes firmware 1.9.0 for newer than 1.10.0. isNewer(a, b) must compare by number, allow a leading v, take missing parts for 0, and put 2.0.0-rc.N before 2.0.0, in the order of N.',
  files: { 'version.js': 'exports.isNewer = (a, b) => a > b;\n' },
  test: `${ASSERT}assert(require('./version.js').isNewer('1.10.0', '1.9.0'));`,
  checker: `${ASSERT}const { isNewer } = require('./version.js');
const order = ['0.9', 'v1.9.0', '1.10', '2.0.0-rc.2', 'v2.0.0-rc.10', '2', '2.0.1'];
order.forEach((a, i) => order.forEach((b, j) => assert.equal(isNewer(a, b), i > j, a + ' ' + b)));
assert(!isNewer('1.0.0', 'v1') && !isNewer('v1', '1.0.0'));`,
  reference: {
    'version.js': `function parts(text) {
  const [numbers, candidate = Infinity] = text.replace(/^v/, '').split('-rc.');
  const [major, minor = 0, patch = 0] = numbers.split('.');
  return [major, minor, patch, candidate].map(Number);
}
exports.isNewer = (a, b) => {
  const at = parts(a).findIndex((part, index) => part !== parts(b)[index]);
  return at >= 0 && parts(a)[at] > parts(b)[at];
};
`,
  },
});

const RING = `#define SLOTS 4
static int slots[SLOTS], head, count;
/* Gives 0 when full. */
int push(int value) { if (count == SLOTS - 1) return 0; slots[head + count++] = value; return 1; }
/* Gives 0 when empty. */
int pop(int *value) { if (!count) return 0; *value = slots[head++]; count--; return 1; }
`;

const withRing = (body: string): string => `set -e
out=$(mktemp)
cc -I. -x c -o "$out" - <<'END'
#include <assert.h>
#include "ring.c"
int main(void) { int v; ${body} return 0; }
END
"$out"
rm "$out"`;

const ring = task(
  'sh',
  {
    name: 'ring',
    prompt: 'The ring buffer in ring.c holds too few values, and corrupts memory after a while. Mend it.',
    files: { 'ring.c': RING },
    test: withRing('for (v = 0; v < 4; v++) assert(push(v));'),
    checker: withRing(`for (int n = 0; n < 1000000; n += 5) {
      assert(push(n) && pop(&v) && v == n);
      for (int i = 0; i < 4; i++) assert(push(n + i));
      assert(!push(0));
      for (int i = 0; i < 4; i++) assert(pop(&v) && v == n + i);
      assert(!pop(&v));
    }`),
    reference: {
      'ring.c': RING.replace('SLOTS - 1', 'SLOTS')
        .replace('head + count++', '(head + count++) % SLOTS')
        .replace('slots[head++];', 'slots[head]; head = (head + 1) % SLOTS;'),
    },
  },
  'cc',
);

const withBags = (folder: string, names: string, keep: number, left: string): string => `set -e
top=$(mktemp -d); bags="$top/${folder}"; mkdir "$bags"; day=10
for name in ${names}; do day=$((day + 1)); touch -t 202001\${day}0000 "$bags/$name"; done
sh prune.sh "$bags" ${keep}
test "$(LC_ALL=C ls "$bags" | tr '\\n' /)" = '${left}'
rm -r "$top"`;

const prune = task('sh', {
  name: 'prune',
  prompt:
    '"sh prune.sh FOLDER N" must keep the N newest .bag files in the folder, delete the other .bag files, and touch nothing else. Names may hold spaces.',
  files: {
    'prune.sh': 'cd "$1" || exit 1\nfor name in $(ls -t | tail -n +$2); do rm -f -- "./$name"; done\n',
  },
  test: withBags('bags', 'a.bag b.bag c.bag', 2, 'b.bag/c.bag/'),
  checker: withBags(
    'my bags',
    `notes 'z old.bag' -x.bag 'notes two.bag' b.bag`,
    2,
    'b.bag/notes/notes two.bag/',
  ),
  reference: {
    'prune.sh':
      'cd "$1" || exit 1\nls -t ./*.bag | tail -n +$(($2 + 1)) | while IFS= read -r name; do rm "$name"; done\n',
  },
});

export const CODING_TASKS = [angles, boxes, packets, units, stamps, cache, pool, versions, ring, prune];
