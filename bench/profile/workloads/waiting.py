"""A frame waits for a sensor, beside helper threads that have nothing to do."""
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor


def heartbeat():
    while True:
        time.sleep(0.1)


def uploader(jobs):
    while True:
        jobs.get()


def read_sensor():
    time.sleep(0.04)


def detect():
    total = 0
    for pixel in range(150000):
        total += pixel * pixel


for _ in range(4):
    threading.Thread(target=heartbeat, daemon=True).start()
    threading.Thread(target=uploader, args=(queue.Queue(),), daemon=True).start()
pool = ThreadPoolExecutor(4)
list(pool.map(time.sleep, [0.01] * 4))
while True:
    read_sensor()
    detect()
    print("MOSS frame")
