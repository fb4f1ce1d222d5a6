"""Every two seconds, a frame also saves a snapshot."""
import time


def save_snapshot():
    until = time.monotonic() + 0.6
    while time.monotonic() < until:
        sorted(range(5000))


def capture():
    time.sleep(0.02)


due = time.monotonic() + 1
while True:
    capture()
    if time.monotonic() > due:
        save_snapshot()
        due += 2
    print("MOSS frame")
