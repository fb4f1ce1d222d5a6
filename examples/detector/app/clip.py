"""A made-up camera: two discs that cross a noisy floor, at up to 30 frames a second."""
import os
import random
import time

WIDTH, HEIGHT = 160, 120
RATE = 30


def frames():
    """Yields each frame's number and its grey pixels, row by row. MOSS_SEED chooses the clip."""
    dice = random.Random(int(os.environ.get("MOSS_SEED", 1)))
    floor = bytes(dice.randrange(40, 70) for _ in range(2 * WIDTH * HEIGHT))
    discs = [
        (dice.randrange(WIDTH), dice.randrange(HEIGHT), dice.uniform(1, 3), dice.uniform(1, 2), radius)
        for radius in (17, 21)
    ]
    number, due = 0, time.monotonic()
    while True:
        start = dice.randrange(WIDTH * HEIGHT)
        pixels = bytearray(floor[start : start + WIDTH * HEIGHT])
        for x, y, dx, dy, radius in discs:
            draw(pixels, bounce(x + dx * number, WIDTH, radius), bounce(y + dy * number, HEIGHT, radius), radius)
        time.sleep(max(0, due - time.monotonic()))
        due = max(due + 1 / RATE, time.monotonic())
        yield number, pixels
        number += 1


def bounce(position, size, radius):
    room = size - 2 * radius - 1
    return radius + int(abs(position % (2 * room) - room))


def draw(pixels, x, y, radius):
    for row in range(-radius, radius + 1):
        half = int((radius * radius - row * row) ** 0.5)
        left = (y + row) * WIDTH + x - half
        pixels[left : left + 2 * half + 1] = bytes([200]) * (2 * half + 1)
