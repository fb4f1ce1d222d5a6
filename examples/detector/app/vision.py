"""Finds the largest bright object inside the watched zone."""
import math

from clip import HEIGHT, WIDTH

GAMMA = 2.2
THRESHOLD = 0.3
ZONE = [(12, 6), (70, 2), (148, 8), (157, 60), (150, 112), (84, 117), (9, 110), (3, 58)]


def linear(value):
    return math.pow(value / 255, GAMMA)


def in_zone(x, y):
    inside = False
    for (x1, y1), (x2, y2) in zip(ZONE, ZONE[1:] + ZONE[:1]):
        if (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1):
            inside = not inside
    return inside


def foreground(pixels):
    return [
        in_zone(index % WIDTH, index // WIDTH) and linear(value) > THRESHOLD
        for index, value in enumerate(pixels)
    ]


def neighbours(x, y):
    for nx, ny in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
        if 0 <= nx < WIDTH and 0 <= ny < HEIGHT:
            yield nx, ny


def grow(mask, start):
    blob = [start]
    for x, y in blob:
        for point in neighbours(x, y):
            if mask[point[1] * WIDTH + point[0]] and point not in blob:
                blob.append(point)
    return blob


def blobs(mask):
    taken = set()
    for index, is_set in enumerate(mask):
        if is_set and (index % WIDTH, index // WIDTH) not in taken:
            blob = grow(mask, (index % WIDTH, index // WIDTH))
            taken.update(blob)
            yield blob


def detect(pixels):
    """The object's centre and its area, in pixels."""
    blob = max(blobs(foreground(pixels)), key=len, default=[])
    area = len(blob)
    return sum(x for x, _ in blob) / max(area, 1), sum(y for _, y in blob) / max(area, 1), area
