"""A logger holds the lock that each frame needs while it waits for the disk."""
import threading
import time

lock = threading.Lock()


def flush_log():
    with lock:
        time.sleep(0.06)


def logger():
    while True:
        flush_log()
        time.sleep(0.02)


def publish():
    with lock:
        print("MOSS frame")


def capture():
    time.sleep(0.01)


threading.Thread(target=logger, daemon=True).start()
while True:
    capture()
    publish()
