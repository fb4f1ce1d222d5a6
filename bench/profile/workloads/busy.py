"""Most of a frame goes to a loop in Python, and some to a library."""
import json
from time import process_time

TEXT = json.dumps(list(range(20000)))


def denoise():
    total = 0
    for pixel in range(300000):
        total += pixel * pixel
    return total


def decode():
    for _ in range(4):
        json.loads(TEXT)


last = process_time()
while True:
    denoise()
    decode()
    before, last = last, process_time()
    print(f"MOSS frame spent={(last - before) * 1000:.3f}")
