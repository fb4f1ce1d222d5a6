// The board tasks' hardware, and the checker's own way of watching it. Each device only sleeps, so that a task is
// as hard on one machine as on another.

export const HARDWARE = `"""The board's drivers. They cannot be changed."""
import time

CAMERA_FPS = 50
_start = time.monotonic()
_next = 0


class Frame:
    def __init__(self, number):
        self.number = number
        self.taken = _start + number / CAMERA_FPS
        self.channels = (number % 251, 7, 255)  # blue, green, red
        self.pixels = b'x' * 1_000_000


def _newest():
    return int((time.monotonic() - _start) * CAMERA_FPS)


def ready():
    """Whether grab() would return at once."""
    return _next <= _newest()


def grab(skip_old=False):
    """Waits for the next frame. Frames queue up, unless skip_old is set."""
    global _next
    number = max(_next, _newest()) if skip_old else _next
    _next = number + 1
    time.sleep(max(0, _start + number / CAMERA_FPS - time.monotonic()))
    return Frame(number)


def grab_usb():
    """As grab(), over a loose cable: now and then a frame is lost."""
    frame = grab()
    if frame.number % 25 == 24:
        raise TimeoutError('no frame')
    return frame


def _detect(red, green, blue):
    return 3 * red + 2 * green + blue


class Model:
    """Takes 100 ms to load. Its input is (red, green, blue)."""

    def __init__(self, call_ms=2):
        time.sleep(0.1)
        self._call_ms = call_ms

    def infer(self, batch):
        """One result for each input. A call costs call_ms, and 1 ms for each input."""
        time.sleep((self._call_ms + len(batch)) / 1000)
        return [_detect(*one) for one in batch]


def undistort(frame):
    """On the image processor, which works beside the others."""
    time.sleep(0.04)
    frame.undistorted = True


def encode(frame):
    """On the video encoder, which works beside the others."""
    time.sleep(0.04)
    frame.encoded = True


def save(results):
    """Writes to the SD card."""
    time.sleep(0.6)


def publish(frame, result):
    latency = 1000 * (time.monotonic() - frame.taken)
    right = int(result == _detect(*reversed(frame.channels)))
    print(f'MOSS frame latency={latency:.1f} right={right}', flush=True)
`;

/** Runs main.py for three seconds on the drivers as they were given, and notes what it does. It reads no output. */
export const WATCHER = `import runpy, sys, threading, time, types
hw = sys.modules['hw'] = types.ModuleType('hw')
exec(${JSON.stringify(HARDWARE)}, vars(hw))
times, numbers, latencies, results, saved, marks, costs, polls = [], [], [], [], [], set(), set(), [0]

def publish(frame, result):
    times.append(time.monotonic())
    numbers.append(frame.number)
    latencies.append(1000 * (times[-1] - frame.taken))
    results.append(result)
    marks.add((hasattr(frame, 'undistorted'), hasattr(frame, 'encoded')))

def save(batch, save=hw.save):
    saved.extend(batch)
    save(batch)

def ready(ready=hw.ready):
    polls[0] += 1
    return ready()

def infer(model, batch, infer=hw.Model.infer):
    costs.add(model._call_ms)
    return infer(model, batch)

hw.publish, hw.save, hw.ready, hw.Model.infer = publish, save, ready, infer
sys.path.insert(0, 'app')
app = threading.Thread(target=runpy.run_path, args=('app/main.py', None, '__main__'), daemon=True)
app.start()
app.join(3)
assert app.is_alive(), 'it ended'
count = len(results)
assert count > 5 and time.monotonic() - times[-1] < 1, 'it stalled'
assert numbers[:count] == sorted(set(numbers[:count])), 'frames are repeated, or out of order'
assert results[:count] == [779 + number % 251 for number in numbers[:count]], 'wrong results'
fps = (count - 1) / (times[count - 1] - times[0])
lost = numbers[count - 1] - numbers[0] + 1 - count
latency = sorted(latencies[count // 4:count])[int(0.65 * count)]
peak_mb = int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024
`;
